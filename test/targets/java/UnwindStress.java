import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.function.LongUnaryOperator;

/** Runs N rounds of events that complicate stack walking: stack overflows, implicit null checks,
 * new threads, and class loading and unloading. */
public final class UnwindStress {
    public static final class Plugin implements LongUnaryOperator {
        @Override
        public long applyAsLong(long value) {
            return value * 31 + Long.toString(value).length();
        }
    }

    static long sum;

    static void overflowStack() {
        overflowStack();
    }

    static void runRound(byte[] classBytes) {
        try {
            Class<?> pluginClass = MethodHandles.lookup().defineHiddenClass(classBytes, true).lookupClass();
            LongUnaryOperator operator = (LongUnaryOperator) pluginClass.getConstructor().newInstance();
            for (int i = 0; i < 100_000; i++) {
                try {
                    sum = (i % 1000 == 999 ? null : operator).applyAsLong(sum);
                } catch (NullPointerException exception) {
                    sum++;
                }
            }
            overflowStack();
        } catch (StackOverflowError exception) {
            sum++;
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (InputStream classStream =
                 UnwindStress.class.getResourceAsStream("UnwindStress$Plugin.class")) {
            byte[] classBytes = classStream.readAllBytes();
            for (int round = Integer.parseInt(arguments[0]); round > 0; round--) {
                Thread thread = new Thread(() -> runRound(classBytes));
                thread.start();
                thread.join();
                System.gc();
            }
        }
        System.out.println(sum);
    }
}
