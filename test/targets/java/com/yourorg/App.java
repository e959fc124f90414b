package com.yourorg;

import java.io.IOException;
import org.server.Logger;

/** `App N` serves N requests of 1 + 3 KiB each. `App N more` serves N for each byte on stdin. */
public final class App {
    static final class Storage {
        void storeRecord() {
            Logger.logMessage(3072); // allocation in store
        }
    }

    private final Storage storage = new Storage();

    void handleRequest() {
        Logger.logMessage(1024); // allocation in handleRequest
        storage.storeRecord();
    }

    void serveRequests(int requestCount) {
        for (int i = 0; i < requestCount; i++) {
            handleRequest();
        }
    }

    public static void main(String[] arguments) throws IOException {
        App app = new App();
        int requestCount = Integer.parseInt(arguments[0]);
        if (arguments.length == 1) {
            app.serveRequests(requestCount);
            return;
        }
        System.out.println("ready");
        while (System.in.read() >= 0) {
            app.serveRequests(requestCount);
            System.out.println("served");
        }
    }
}
