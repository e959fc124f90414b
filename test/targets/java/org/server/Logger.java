package org.server;

/** A library that allocates memory for its callers. */
public final class Logger {
    public static volatile byte[] lastEntry;

    /** Allocates an array that occupies `size` bytes of heap, including its 16-byte header. */
    public static void logMessage(int size) {
        lastEntry = new byte[size - 16];
    }
}
