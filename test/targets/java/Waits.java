import java.util.concurrent.locks.LockSupport;

/** Waits five times in each of four ways, for at least 50 ms each time. */
public final class Waits {
    static final class ContendedLock {}

    static final class WaitTarget {}

    static final ContendedLock contendedLock = new ContendedLock();
    static final WaitTarget waitTarget = new WaitTarget();

    static void enterObjectMonitor() {
        synchronized (contendedLock) {
            contendedLock.hashCode();
        }
    }

    static synchronized void enterClassMonitor() {}

    static void contendWith(Object monitor, Runnable contender) throws InterruptedException {
        Thread thread = new Thread(contender);
        synchronized (monitor) {
            thread.start();
            while (thread.getState() != Thread.State.BLOCKED) {
                LockSupport.parkNanos(1_000_000);
            }
            sleep50Ms();
        }
        while (thread.isAlive()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void sleep50Ms() throws InterruptedException {
        Thread.sleep(50);
    }

    static void waitOnObject() throws InterruptedException {
        synchronized (waitTarget) {
            waitTarget.wait(50);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < 5; i++) {
            contendWith(contendedLock, Waits::enterObjectMonitor);
            contendWith(Waits.class, Waits::enterClassMonitor);
            waitOnObject();
        }
    }
}
