/** Takes as long as a JVM's start. */
public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello");
    }
}
