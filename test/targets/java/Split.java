import java.io.IOException;

/** `Split N` runs N rounds that split CPU time 60/30/10. With N = 0 it runs until stdin has
 * data. */
public final class Split {
    static long state = 1;

    static void runSteps(int stepCount) {
        long x = state;
        for (int i = 0; i < stepCount; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
            x ^= x << 17;
        }
        state = x;
    }

    static void spin60Percent() {
        runSteps(60_000);
    }

    static void spin30Percent() {
        runSteps(30_000);
    }

    static void spin10Percent() {
        runSteps(10_000);
    }

    static void runRound() {
        spin60Percent();
        spin30Percent();
        spin10Percent();
    }

    public static void main(String[] arguments) throws IOException {
        int roundCount = Integer.parseInt(arguments[0]);
        for (int i = 1; roundCount > 0 ? i <= roundCount
                                       : i % 100 != 0 || System.in.available() == 0; i++) {
            runRound();
            if (i == 10_000) {
                System.out.println("warm");
            }
        }
        System.out.println(roundCount > 0 ? state : 0);
    }
}
