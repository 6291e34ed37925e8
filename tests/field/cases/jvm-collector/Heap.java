public class Heap {
    static Object[] live = new Object[400000];

    static void pause(int ms) {
        try {
            Thread.sleep(ms);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void serveRequests() {
        for (;;) {
            long start = System.nanoTime();
            pause(20);
            System.out.println((System.nanoTime() - start) / 1000000 - 20);
        }
    }

    public static void main(String[] arguments) {
        for (int i = 0; i < live.length; i++)
            live[i] = new int[4];
        for (int i = 0; i < 4; i++)
            new Thread(Heap::serveRequests, "request-" + i).start();
        for (Thread.currentThread().setName("janitor");; pause(200))
            System.gc();
    }
}
