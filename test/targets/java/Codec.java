/** Calls the JNI library that its argument names, and allocates at the end of a deep recursion. */
public final class Codec {
    static volatile int[] table;

    static native void open();

    static native void encode();

    static void allocateAtDepth(int depth) {
        if (depth == 0) {
            table = new int[1000];
        } else {
            allocateAtDepth(depth - 1);
        }
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        for (int i = 0; i < 10; i++) {
            open();
        }
        encode();
        allocateAtDepth(1000);
        allocateAtDepth(5000);
    }
}
