# Splits synthetic log lines, and counts them by path and status.
BEGIN {
    for (i = 0; i < 150000; i++) {
        line = sprintf("10.0.%d.%d GET /item/%d %d", i % 250, i % 7, i % 3000, 200 + i % 5 * 100)
        split(line, fields, " ")
        sub(/item/, "thing", fields[3])
        counts[toupper(fields[3]) " " fields[4]]++
    }
    print length(counts)
}
