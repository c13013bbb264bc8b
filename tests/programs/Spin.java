/** Keeps a JIT compiler's code busy for a moment. */
public class Spin {
    static int hotInner(int seed) {
        int state = seed;
        for (int i = 0; i < 100000; i++) state = state * 31 + i;
        return state;
    }

    public static void main(String[] arguments) {
        int state = 0;
        for (int round = 0; round < 7000; round++) state = hotInner(state);
        System.out.println(state);
    }
}
