// flags:
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;

/** Blocking and selecting sockets on the loopback: a thread that waits for one must not stop the others. */
public class Sockets {
    static final InetAddress LOCAL = InetAddress.getLoopbackAddress();

    static void echo(ServerSocket server) {
        try (Socket peer = server.accept()) {
            byte[] all = peer.getInputStream().readAllBytes();
            peer.getOutputStream().write(all);
        } catch (IOException e) {
            System.out.println("server: " + e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        ServerSocket server = new ServerSocket(0, 5, LOCAL);
        Thread echo = new Thread(() -> { echo(server); echo(server); });
        echo.start();
        try (Socket client = new Socket(LOCAL, server.getLocalPort())) {
            client.setSoTimeout(30);
            try { client.getInputStream().read(); } catch (SocketTimeoutException e) { System.out.println(e.getMessage()); }
            client.setSoTimeout(0);
            client.getOutputStream().write(new byte[8 << 20]);
            client.shutdownOutput();
            System.out.println("echoed " + client.getInputStream().readAllBytes().length);
        }
        Thread.sleep(50);
        server.close();
        echo.join();
        try { new Socket(LOCAL, server.getLocalPort()).close(); } catch (ConnectException e) { System.out.println(e.getMessage()); }

        try (Selector selector = Selector.open(); ServerSocketChannel listener = ServerSocketChannel.open()) {
            listener.bind(new InetSocketAddress(LOCAL, 0)).configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            System.out.println("selected " + selector.select(10));
            try (SocketChannel client = SocketChannel.open(listener.getLocalAddress())) {
                System.out.println("selected " + selector.select());
                client.write(new ByteBuffer[] {ByteBuffer.wrap(new byte[3]), ByteBuffer.wrap(new byte[4])});
                System.out.println("read " + listener.accept().read(ByteBuffer.allocate(100)));
            }
            new Thread(selector::wakeup).start();
            selector.selectedKeys().clear();
            System.out.println("woken with " + selector.select());
        }
        try (DatagramSocket socket = new DatagramSocket(0, LOCAL)) {
            socket.send(new DatagramPacket(new byte[] {1, 2, 3}, 3, socket.getLocalSocketAddress()));
            DatagramPacket packet = new DatagramPacket(new byte[9], 9);
            socket.receive(packet);
            System.out.println("datagram of " + packet.getLength() + " from " + packet.getAddress().getHostAddress());
        }

        Process child = new ProcessBuilder("sh", "-c", "read word; echo $word$word; echo oops >&2; exit 3").redirectErrorStream(true).start();
        try (OutputStream in = child.getOutputStream()) { in.write("ha\n".getBytes("UTF-8")); }
        System.out.println(new String(child.getInputStream().readAllBytes(), "UTF-8") + child.waitFor());
        try { new ProcessBuilder("/no/such/program").start(); } catch (IOException e) { System.out.println(e.getMessage()); }
    }
}
