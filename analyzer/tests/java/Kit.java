package org.kit;

import java.util.ArrayList;
import java.util.List;

/** Stands for a library, whose fields mean nothing to those who use it. */
public final class Kit {
    private final List<Object> tracked = new ArrayList<>();

    public void track(Object entity) {
        tracked.add(entity);
    }
}
