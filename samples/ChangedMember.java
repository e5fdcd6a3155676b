import java.util.Collections;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;

/** Mutated key: one of a set's three members is changed, cannot be removed, and is added again, making four. */
public class ChangedMember {
    static final Set<Point> corners = new HashSet<>();

    static final class Point {
        int x;
        int y;

        Point(int x, int y) {
            this.x = x;
            this.y = y;
        }

        @Override
        public int hashCode() {
            return Objects.hash(x, y);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Point && ((Point) other).x == x && ((Point) other).y == y;
        }
    }

    public static void main(String[] args) throws Exception {
        Point moving = new Point(5, 5);
        Collections.addAll(corners, new Point(0, 0), new Point(9, 0), moving);
        moving.y++;
        corners.remove(moving);
        corners.add(moving);
        System.out.println(corners.size() + " corners");
        Dump.to(args[0]);
    }
}
