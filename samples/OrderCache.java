import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Leaks through a static map: every order is cached, and nothing ever takes one out. */
public class OrderCache {
    static final Map<Long, Order> orders = new ConcurrentHashMap<>();

    static final class Order {
        final String customer;
        final List<String> items = new ArrayList<>();
        final byte[] receipt = new byte[4096];

        Order(String customer) {
            this.customer = customer;
        }
    }

    static void handle(long number) {
        Order order = new Order("customer-" + number % 100);
        order.items.add("book");
        orders.put(number, order);
    }

    public static void main(String[] args) {
        for (long number = 0; ; number++) {
            handle(number);
        }
    }
}
