// flags:
import java.util.*;
import java.util.function.DoubleUnaryOperator;

/** StrictMath gives the same bits on every JVM. */
public class StrictResults {
    static void digest(String name, DoubleUnaryOperator function) {
        Random random = new Random(1);
        long sum = 0;
        for (int i = 0; i < 6000; i++) {
            double x = Math.scalb(random.nextDouble() * 2 - 1, i % 3 == 0 ? random.nextInt(120) - 60 : i % 3 == 1 ? random.nextInt(11) : 1);
            sum = sum * 31 + Double.doubleToLongBits(function.applyAsDouble(x));
        }
        for (double x : new double[] {0, -0.0, 1, -1, 1000, Double.MIN_VALUE, Double.MAX_VALUE, 1 / 0.0, -1 / 0.0, 0 / 0.0, Math.PI / 2, 710.2}) {
            sum = sum * 31 + Double.doubleToLongBits(function.applyAsDouble(x));
        }
        System.out.println(name + " " + sum);
    }

    public static void main(String[] args) {
        digest("sin", StrictMath::sin);
        digest("cos", StrictMath::cos);
        digest("huge", x -> StrictMath.sin(x * 1e200) + StrictMath.cos(x * 1e290));
        digest("near zeros", x -> StrictMath.cos(Math.rint(x) * Math.PI / 2));
        digest("near one", x -> StrictMath.log(1 + x * 1e-6) + StrictMath.log1p(1 + x * 1e-6));
        digest("tan", StrictMath::tan);
        digest("asin", StrictMath::asin);
        digest("acos", StrictMath::acos);
        digest("atan", StrictMath::atan);
        digest("log", StrictMath::log);
        digest("log10", StrictMath::log10);
        digest("log1p", StrictMath::log1p);
        digest("expm1", StrictMath::expm1);
        digest("sinh", StrictMath::sinh);
        digest("cosh", StrictMath::cosh);
        digest("tanh", StrictMath::tanh);
        digest("atan2", x -> StrictMath.atan2(x, 1 - x) + StrictMath.atan2(0.3, x));
        digest("remainder", x -> StrictMath.IEEEremainder(x, 0.7));
    }
}
