// flags: -Xmx16m
import java.io.*;

/** Old class files: jsr and ret, with a local that holds a reference for one caller and an int for another. */
public class Subroutines {
    public static void churn() { System.gc(); }

    public static void main(String[] args) throws Exception {
        int[] code = {
            0x1a, 0x99, 0, 13,                     //  0: if (argument == 0) goto 14
            0xbb, 0, 4, 0x59, 0xb7, 0, 14,         //  4: new Object()
            0xa7, 0, 13,                           // 11: goto 24
            0x10, 42, 0x3c, 0xa8, 0, 18,           // 14: local1 = 42; jsr 35
            0x1b, 0xac, 0, 0,                      // 20: return local1
            0x4c, 0xa8, 0, 10,                     // 24: local1 = it; jsr 35
            0x2b, 0xc1, 0, 4, 0xac, 0, 0,          // 28: return local1 instanceof Object
            0x4d, 0xb8, 0, 13, 0xa9, 2,            // 35: the subroutine calls churn()
        };
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE); out.writeInt(46); out.writeShort(17);
        out.write(1); out.writeUTF("Old"); out.write(1); out.writeUTF("java/lang/Object");
        out.write(7); out.writeShort(1); out.write(7); out.writeShort(2);
        for (String text : new String[] {"run", "(I)I", "Code", "Subroutines", "churn", "()V"}) { out.write(1); out.writeUTF(text); }
        out.write(7); out.writeShort(8);
        for (int[] entry : new int[][] {{12, 9, 10}, {10, 11, 12}, {10, 4, 16}}) { out.write(entry[0]); out.writeShort(entry[1]); out.writeShort(entry[2]); }
        out.write(1); out.writeUTF("<init>"); out.write(12); out.writeShort(15); out.writeShort(10);
        for (int u2 : new int[] {0x21, 3, 4, 0, 0, 1, 0x09, 5, 6, 1, 7}) out.writeShort(u2);
        out.writeInt(12 + code.length); out.writeShort(2); out.writeShort(3); out.writeInt(code.length);
        for (int b : code) out.write(b);
        out.writeShort(0); out.writeShort(0); out.writeShort(0);
        Class<?> old = java.lang.invoke.MethodHandles.lookup().defineClass(bytes.toByteArray());
        for (int argument : new int[] {0, 1}) System.out.println(old.getMethod("run", int.class).invoke(null, argument));
    }
}
