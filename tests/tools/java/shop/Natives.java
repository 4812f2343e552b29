package shop;

/** Calls the method of natives.c that the argument names, after an ordinary one. */
public class Natives {
    static native int plainly(int size);
    static native int inForkedChild();
    static native int inSignalHandler();
    static native int withLittleStack();
    static native int onAttachedThread();
    static native int withPendingException();
    static native int manyTimes();
    static native int critically(byte[] bytes);

    static void calledBack() {
        plainly(300);
    }

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        plainly(100);
        int result = 0;
        switch (arguments[1]) {
        case "inForkedChild": result = inForkedChild(); break;
        case "inSignalHandler": result = inSignalHandler(); break;
        case "withLittleStack": result = withLittleStack(); break;
        case "onAttachedThread": result = onAttachedThread(); break;
        case "manyTimes": result = manyTimes(); break;
        case "critically":
            for (int i = 0; i < 2000; i++) result |= critically(new byte[200]);
            break;
        case "withPendingException":
            try {
                result = withPendingException();
            } catch (IllegalStateException expected) {
                result = 1;
            }
            break;
        default: throw new IllegalArgumentException(arguments[1]);
        }
        System.out.println(result);
    }
}
