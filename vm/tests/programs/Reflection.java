// flags:
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

/** Class metadata, reflective access, annotations and Proxy. */
@SuppressWarnings("serial")
public class Reflection {
    @Retention(RetentionPolicy.RUNTIME) @interface Tag { String value(); int[] sizes() default {1, 2}; }
    @Tag("store") static class Store<T extends Comparable<T>> extends ArrayList<T> {
        private static long opened = 9;
        @Tag(value = "field", sizes = 8) protected volatile Map<String, ? super T> index;
        private final short id;
        private Store(short id) { this.id = id; }
        double scale(long a, double b) throws java.io.IOException { if (a < 0) throw new java.io.IOException("negative"); return a * b + id; }
    }
    record Pair(int left, List<String> right) {}
    public interface Greeter { String greet(String who, int times); default String hello() { return greet("default", 1); } }

    public static void main(String[] args) throws Exception {
        Class<?> type = Store.class;
        System.out.println(type.toGenericString() + " / " + type.getGenericSuperclass() + " / " + type.getDeclaringClass() + " / " + type.getNestHost());
        Arrays.stream(type.getDeclaredFields()).map(Field::toGenericString).sorted().forEach(System.out::println);
        Tag tag = type.getAnnotation(Tag.class);
        System.out.println(tag.value() + Arrays.toString(tag.sizes()) + Arrays.toString(type.getDeclaredField("index").getAnnotation(Tag.class).sizes()));
        Object store = type.getDeclaredConstructor(short.class).newInstance((short) 3);
        Field id = type.getDeclaredField("id");
        try { id.setShort(store, (short) 4); } catch (IllegalAccessException e) { System.out.println("final field refused"); }
        id.setAccessible(true);
        id.setShort(store, (short) 4);
        System.out.println(id.getLong(store) + " " + type.getDeclaredField("opened").get(null));
        Method scale = type.getDeclaredMethod("scale", long.class, double.class);
        double sum = 0;
        for (int i = 0; i < 40; i++) sum += (Double) scale.invoke(store, i, 0.5f);
        System.out.println(scale + " " + sum);
        try { scale.invoke(store, -1, 1); } catch (InvocationTargetException e) { System.out.println(e.getCause()); }
        try { scale.invoke(store, "x", 1); } catch (IllegalArgumentException e) { System.out.println("argument refused"); }
        try { String.class.getDeclaredField("value").setAccessible(true); } catch (InaccessibleObjectException e) { System.out.println("java.base is closed"); }

        Object grid = Array.newInstance(long.class, 2, 3);
        Array.setInt(Array.get(grid, 1), 2, 5);
        System.out.println(grid.getClass().getTypeName() + Arrays.deepToString((Object[]) grid) + Arrays.toString(grid.getClass().getInterfaces()) + Object[].class.isAssignableFrom(int[][].class));
        System.out.println(Arrays.toString(Pair.class.getRecordComponents()) + " " + new Object() {}.getClass().getEnclosingMethod().getName() + " " + void.class.isPrimitive());

        Greeter greeter = (Greeter) Proxy.newProxyInstance(Reflection.class.getClassLoader(), new Class<?>[] {Greeter.class}, (proxy, method, given) -> {
            if (method.isDefault()) return InvocationHandler.invokeDefault(proxy, method, given);
            if (given == null) throw new Exception("undeclared in " + method.getName());
            return method.getName() + Arrays.toString(given);
        });
        System.out.println(greeter.greet("you", 2) + " " + greeter.hello() + " " + Proxy.isProxyClass(greeter.getClass()));
        try { greeter.hashCode(); } catch (UndeclaredThrowableException e) { System.out.println(e.getCause().getMessage()); }
    }
}
