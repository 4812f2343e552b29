package shop;

/** Identity hashes come from a sequence of each thread's, so drawing one changes those that follow. */
public class Hashes {
    public static void main(String[] arguments) {
        Runnable lambda = () -> new Packer().pack(100);
        lambda.run();
        System.out.println(new Object().hashCode());
    }
}
