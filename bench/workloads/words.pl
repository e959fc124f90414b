# Builds, splits and counts strings.
use strict;
use warnings;

my $total = 0;
for my $round (1 .. 40) {
    my %occurrences;
    for my $i (1 .. 5000) {
        push @{ $occurrences{$_} }, "$i-$round" for split /,/, "a$i,b" . $i % 100 . ",c$round";
    }
    $total += keys %occurrences;
}
print "$total\n";
