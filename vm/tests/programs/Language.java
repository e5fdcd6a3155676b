// flags:
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

/** Lambdas, streams, records, enums, switches, nested classes and dispatch. */
@SuppressWarnings("fallthrough")
public class Language {
    sealed interface Shape permits Disc, Box { double area(); default String label() { return prefix() + this; } private String prefix() { return "shape "; } }
    record Disc(double radius) implements Shape { public double area() { return 3 * radius * radius; } }
    record Box(int width, long height, String tag) implements Shape {
        Box { if (width < 0) throw new IllegalArgumentException("width " + width); }
        public double area() { return width * height; }
    }
    enum Op implements IntBinaryOperator {
        ADD { public int applyAsInt(int a, int b) { return a + b; } },
        MUL { public int applyAsInt(int a, int b) { return a * b; } }
    }
    interface Left { default String side() { return "left"; } }
    interface Right { default String side() { return "right"; } }
    static class Both implements Left, Right { public String side() { return Left.super.side() + Right.super.side(); } }
    static class Animal { String name = "animal"; Animal() { System.out.println("during construction " + kind()); } Object kind() { return name; } }
    static class Bird extends Animal { String name = "bird"; @Override String kind() { return name; } }
    private int secret = 5;
    class Inner { int peek() { return secret++; } }
    static String dense(int n) { return switch (n) { case -1, 0 -> "low"; case 1 -> "one"; case 2 -> "two"; default -> "other"; }; }
    static int sparse(int n) { switch (n) { case Integer.MIN_VALUE: n = 1; case 1000: return n + 1; case 1 << 30: return 3; default: return 0; } }
    static int word(String s) { return switch (s) { case "Aa" -> 1; case "BB" -> 2; default -> { yield -s.length(); } }; }

    public static void main(String[] args) {
        List<Shape> shapes = List.of(new Disc(1.5), new Box(2, 3, null), new Box(4, 1, "t"));
        shapes.stream().sorted(Comparator.comparingDouble(Shape::area).reversed()).map(Shape::label).forEach(System.out::println);
        System.out.println(shapes.get(2).equals(new Box(4, 1, "t")) + " " + shapes.get(2).hashCode() + " " + new Disc(Double.NaN).equals(new Disc(Double.NaN)) + " " + new Disc(0.0).equals(new Disc(-0.0)));
        try { new Box(-1, 0, ""); } catch (IllegalArgumentException e) { System.out.println(e.getMessage()); }
        Map<Op, Integer> folded = new EnumMap<>(Op.class);
        for (Op op : Op.values()) folded.put(op, IntStream.rangeClosed(1, 6).reduce(op).getAsInt());
        System.out.println(folded + " " + switch (Op.valueOf("MUL")) { case ADD -> '+'; case MUL -> '*'; });
        System.out.println(IntStream.of(-2, -1, 2, 3).mapToObj(Language::dense).toList() + " " + sparse(Integer.MIN_VALUE) + sparse(1000) + sparse(7) + " " + word("Aa") + word("BB") + word("C#"));
        Animal animal = new Bird();
        System.out.println(new Both().side() + " " + animal.name + " " + animal.kind() + " " + new Language().new Inner().peek());

        long wideCapture = 1L << 33; double realCapture = 0.25;
        Function<Integer, Function<Integer, Double>> curried = a -> b -> a * wideCapture + b * realCapture;
        ToLongFunction<Integer> widening = Math::abs;
        IntFunction<String[]> arrays = String[]::new;
        Supplier<List<String>> lists = ArrayList::new;
        System.out.println(curried.apply(2).apply(3) + " " + widening.applyAsLong(-4) + " " + arrays.apply(3).length + " " + lists.get());
        String text = """
            the young space fills and the old space waits
            the roots decide what stays
            """;
        Map<Integer, String> byLength = text.lines().flatMap(l -> Arrays.stream(l.split(" "))).collect(Collectors.groupingBy(String::length, TreeMap::new, Collectors.joining("/")));
        System.out.println(byLength);
        System.out.println(Stream.iterate(1, n -> n * 3 % 17).limit(20).distinct().skip(2).takeWhile(n -> n != 4).mapToInt(n -> n).summaryStatistics().getSum());
    }
}
