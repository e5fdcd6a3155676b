// flags:
import java.lang.invoke.*;
import java.nio.ByteOrder;
import java.util.*;
import java.util.function.IntUnaryOperator;
import static java.lang.invoke.MethodType.methodType;

/** Method handles, their combinators, call sites and VarHandles. */
@SuppressWarnings("cast")
public class Handles {
    static class Gauge { volatile int level; Object note; static long total; Gauge(int level) { this.level = level; } private int times(int n) { return level * n; } }
    static int minus(int a, int b) { return a - b; }
    static boolean negative(int a) { return a < 0; }
    static int recover(NumberFormatException e, String text) { return -text.length(); }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle minus = lookup.findStatic(Handles.class, "minus", methodType(int.class, int.class, int.class));
        System.out.println(minus.type() + " " + (int) minus.invokeExact(9, 4) + " " + minus.invoke((short) 1, Integer.valueOf(3)) + " " + minus.invokeWithArguments(5, 6));
        try { long wrong = (long) minus.invokeExact(1, 2); } catch (WrongMethodTypeException e) { System.out.println("exact type enforced"); }
        Gauge gauge = (Gauge) lookup.findConstructor(Gauge.class, methodType(void.class, int.class)).invokeExact(6);
        System.out.println((int) lookup.findVirtual(Gauge.class, "times", methodType(int.class, int.class)).bindTo(gauge).invokeExact(7)
            + " " + lookup.findVirtual(List.class, "size", methodType(int.class)).invoke(List.of(1, 2))
            + " " + lookup.findGetter(Gauge.class, "level", int.class).invoke(gauge));
        try { lookup.findStatic(Handles.class, "plus", minus.type()); } catch (NoSuchMethodException e) { System.out.println("no such method"); }
        try { MethodHandles.publicLookup().findStatic(Handles.class, "minus", minus.type()); } catch (IllegalAccessException e) { System.out.println("no access"); }

        MethodHandle negate = MethodHandles.insertArguments(minus, 0, 0);
        MethodHandle abs = MethodHandles.guardWithTest(lookup.findStatic(Handles.class, "negative", methodType(boolean.class, int.class)), negate, MethodHandles.identity(int.class));
        MethodHandle parse = MethodHandles.catchException(lookup.findStatic(Integer.class, "parseInt", methodType(int.class, String.class)),
            NumberFormatException.class, lookup.findStatic(Handles.class, "recover", methodType(int.class, NumberFormatException.class, String.class)));
        MethodHandle chain = MethodHandles.filterReturnValue(parse, abs);
        int sum = 0;
        for (int i = -150; i < 150; i++) sum += (int) chain.invokeExact((String) (i == 0 ? "zero" : Integer.toString(i)));
        System.out.println(sum + " " + MethodHandles.permuteArguments(minus, minus.type(), 1, 0).invoke(1, 10) + " " + minus.asSpreader(int[].class, 2).invoke(new int[] {8, 3}));
        MutableCallSite site = new MutableCallSite(negate);
        MethodHandle current = site.dynamicInvoker();
        int before = (int) current.invokeExact(5);
        site.setTarget(abs);
        System.out.println(before + " " + (int) current.invokeExact(5));
        IntUnaryOperator spun = (IntUnaryOperator) LambdaMetafactory.metafactory(lookup, "applyAsInt", methodType(IntUnaryOperator.class, int.class), negate.type(), minus, negate.type()).getTarget().invokeExact(100);
        System.out.println(spun.applyAsInt(1) + " " + spun.getClass().isHidden());

        VarHandle level = lookup.findVarHandle(Gauge.class, "level", int.class), note = lookup.findVarHandle(Gauge.class, "note", Object.class);
        VarHandle total = lookup.findStaticVarHandle(Gauge.class, "total", long.class), element = MethodHandles.arrayElementVarHandle(byte[].class);
        System.out.println(level.compareAndSet(gauge, 5, 1) + " " + level.compareAndSet(gauge, 6, 1) + " " + level.getAndAdd(gauge, 4) + " " + gauge.level);
        note.setRelease(gauge, "set");
        total.getAndBitwiseOr(1L << 40);
        byte[] bytes = new byte[9];
        MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN).set(bytes, 1, 0x0102030405060708L);
        System.out.println(note.getAcquire(gauge) + " " + Gauge.total + " " + element.compareAndExchange(bytes, 3, (byte) 3, (byte) -1) + " " + Arrays.toString(bytes));
    }
}
