//! TCP and UDP sockets, and host names. There is IPv4 only, as with `-Djava.net.preferIPv4Stack=true`.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::os::fd::RawFd;
use std::time::Duration;

use libc::{c_void, sockaddr_in, socklen_t};

use super::channels::{INTERRUPTED, UNAVAILABLE, set_blocking};
use super::{Fd, Natives, message, zeroed};
use crate::throw::{Result, Throw, Throwable};
use crate::value::{Array, Obj};
use crate::vm::Vm;

const ADDRESS_BYTES: socklen_t = size_of::<sockaddr_in>() as socklen_t;
const UNKNOWN_HOST: Throwable = Throwable("java/net/UnknownHostException");

fn failure(error: io::Error) -> Throw {
    let class = match error.raw_os_error() {
        Some(libc::ECONNREFUSED | libc::ETIMEDOUT | libc::ENOTCONN) => "java/net/ConnectException",
        Some(libc::EHOSTUNREACH) => "java/net/NoRouteToHostException",
        Some(libc::EADDRINUSE | libc::EADDRNOTAVAIL | libc::EACCES) => "java/net/BindException",
        _ => "java/net/SocketException",
    };
    Throwable(class).with(message(&error))
}

fn socket_address(vm: &Vm, host: Obj, port: u16) -> Result<sockaddr_in> {
    if !vm.is_a(host, "java/net/Inet4Address") {
        return Err(Throwable("java/net/SocketException").with("Protocol family unavailable"));
    }
    let address: u32 = vm.get(vm.get(host, "holder")?, "address")?;
    Ok(sockaddr_in {
        sin_family: libc::AF_INET as u16,
        sin_port: port.to_be(),
        sin_addr: libc::in_addr { s_addr: address.to_be() },
        ..zeroed()
    })
}

fn host(vm: &Vm, name: Option<&str>, address: Ipv4Addr) -> Result<Obj> {
    vm.construct("java/net/Inet4Address", "(Ljava/lang/String;I)V", &[&name, &address.to_bits()])
}

/// The address and the port that a call fills in.
fn filled(call: impl FnOnce(*mut libc::sockaddr, *mut socklen_t) -> io::Result<i64>) -> Result<(i64, Ipv4Addr, u16)> {
    let (mut address, mut size): (sockaddr_in, _) = (zeroed(), ADDRESS_BYTES);
    let result = call((&raw mut address).cast(), &raw mut size).map_err(failure)?;
    Ok((result, Ipv4Addr::from_bits(u32::from_be(address.sin_addr.s_addr)), u16::from_be(address.sin_port)))
}

/// An option is an int, but for lingering, which is two.
fn option(fd: RawFd, level: i32, name: i32) -> Result<i32> {
    let (mut value, mut size) = ([0i32; 2], 8);
    sys!(getsockopt(fd, level, name, value.as_mut_ptr().cast(), &raw mut size)).map_err(failure)?;
    Ok(match (level, name) {
        (libc::SOL_SOCKET, libc::SO_LINGER) => {
            if value[0] == 0 {
                -1
            } else {
                value[1]
            }
        }
        // Linux doubles what it is given.
        (libc::SOL_SOCKET, libc::SO_SNDBUF | libc::SO_RCVBUF) => value[0] / 2,
        _ => value[0],
    })
}

fn set_option(fd: RawFd, level: i32, name: i32, value: i32) -> Result<()> {
    let (value, size) = if (level, name) == (libc::SOL_SOCKET, libc::SO_LINGER) {
        ([i32::from(value >= 0), value.max(0)], 8)
    } else {
        ([value, 0], 4)
    };
    sys!(setsockopt(fd, level, name, value.as_ptr().cast(), size)).map(drop).map_err(failure)
}

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "sun/nio/ch/Net" => {
            capabilities(n);
            connections(n);
            states(n);
        }
        "sun/nio/ch/DatagramChannelImpl" => datagrams(n),
        "sun/nio/ch/NativeSocketAddress" => layouts(n),
        "sun/nio/ch/UnixDomainSockets" => n.constant("init", false),
        "jdk/net/LinuxSocketOptions" => {
            n.constant("keepAliveOptionsSupported0 quickAckSupported0 incomingNapiIdSupported0", false);
        }
        "java/net/InetAddressImplFactory" => n.constant("isIPv6Supported", false),
        "java/net/Inet4AddressImpl" => {
            n.add("getLocalHostName", |_: &Vm| {
                Ok(std::fs::read_to_string("/proc/sys/kernel/hostname")?.trim().to_owned())
            });
            // The library then uses the address's own text.
            n.add("getHostByAddr", |_: &Vm| -> Result<()> { Err(UNKNOWN_HOST.bare()) });
            n.add("lookupAllHostAddr", |vm: &Vm, (): (), name: String| {
                let found = (&*name, 0).to_socket_addrs().into_iter().flatten();
                let hosts = found.filter_map(|it| {
                    if let SocketAddr::V4(it) = it { Some(host(vm, Some(&name), *it.ip())) } else { None }
                });
                let hosts: Vec<_> = hosts.collect::<Result<_>>()?;
                if hosts.is_empty() {
                    Err(UNKNOWN_HOST.with(format!("{name}: Name or service not known")))
                } else {
                    Ok(Array("[Ljava/net/InetAddress;", hosts))
                }
            });
        }
        _ => {}
    }
}

fn capabilities(n: &mut Natives) {
    n.constant(
        "isIPv6Available0 shouldSetBothIPv4AndIPv6Options0 canIPv6SocketJoinIPv4Group0 canJoin6WithIPv4Group0",
        false,
    );
    n.constant("isReusePortAvailable0", true);
    n.constant("isExclusiveBindAvailable", -1);
    let events = [
        ("pollinValue", libc::POLLIN),
        ("polloutValue pollconnValue", libc::POLLOUT),
        ("pollerrValue", libc::POLLERR),
        ("pollhupValue", libc::POLLHUP),
        ("pollnvalValue", libc::POLLNVAL),
    ];
    events.into_iter().for_each(|(names, event)| n.constant(names, i32::from(event)));
}

fn connections(n: &mut Natives) {
    fn timeout(millis: i64) -> Option<Duration> {
        u64::try_from(millis).ok().map(Duration::from_millis)
    }
    n.add("socket0", |vm: &Vm, _prefers_v6: bool, is_stream: bool, reuses: bool| {
        vm.follow_real_time();
        let kind = if is_stream { libc::SOCK_STREAM } else { libc::SOCK_DGRAM };
        let fd = sys!(socket(libc::AF_INET, kind | libc::SOCK_CLOEXEC, 0)).map_err(failure)? as RawFd;
        set_option(fd, libc::SOL_SOCKET, libc::SO_REUSEADDR, reuses.into()).map(|()| fd)
    });
    n.add("bind0", |vm: &Vm, Fd(fd): Fd, _prefers_v6: bool, _is_exclusive: bool, host: Obj, port: u16| {
        let address = socket_address(vm, host, port)?;
        sys!(bind(fd, (&raw const address).cast(), ADDRESS_BYTES)).map(drop).map_err(failure)
    });
    n.add("listen", |_: &Vm, Fd(fd): Fd, backlog: i32| sys!(listen(fd, backlog)).map(drop).map_err(failure));
    // It never blocks. The library then polls, as it does after a signal.
    n.add("connect0", |vm: &Vm, _prefers_v6: bool, Fd(fd): Fd, host: Obj, port: u16| {
        let (address, blocked) = (socket_address(vm, host, port)?, set_blocking(fd, false)?);
        let result = sys!(connect(fd, (&raw const address).cast(), ADDRESS_BYTES));
        set_blocking(fd, blocked)?;
        match result {
            Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => {
                Ok(if blocked { INTERRUPTED } else { UNAVAILABLE })
            }
            connected => connected.map(|_| 1).map_err(failure),
        }
    });
    n.add("pollConnect", |vm: &Vm, Fd(fd): Fd, millis: i64| match vm.await_file(fd, libc::POLLOUT, timeout(millis)) {
        0 => Ok(false),
        events => match option(fd, libc::SOL_SOCKET, libc::SO_ERROR)? {
            0 if events & libc::POLLHUP == 0 => Ok(true),
            error => Err(failure(io::Error::from_raw_os_error(if error == 0 { libc::ENOTCONN } else { error }))),
        },
    });
    n.add("poll", |vm: &Vm, Fd(fd): Fd, events: i32, millis: i64| {
        Ok(i32::from(vm.await_file(fd, events as i16, timeout(millis))))
    });
    n.add("accept", |vm: &Vm, Fd(fd): Fd, accepted: Obj, peers: Obj| {
        let (new, address, port) = filled(|address, size| {
            vm.when_ready(fd, libc::POLLIN, || sys!(accept4(fd, address, size, libc::SOCK_CLOEXEC)))
        })?;
        if new >= 0 {
            vm.set(accepted, "fd", &(new as RawFd))?;
            let peer = vm.construct(
                "java/net/InetSocketAddress",
                "(Ljava/net/InetAddress;I)V",
                &[&host(vm, None, address)?, &port],
            )?;
            vm.set_element(peers, 0, crate::value::Value::Object(Some(peer)));
        }
        Ok(if new >= 0 { 1 } else { new })
    });
    n.add("shutdown", |_: &Vm, Fd(fd): Fd, how: i32| match sys!(shutdown(fd, how)) {
        Err(error) if error.kind() != io::ErrorKind::NotConnected => Err(failure(error)),
        _ => Ok(()),
    });
}

fn states(n: &mut Natives) {
    fn end(fd: RawFd, is_local: bool) -> Result<(i64, Ipv4Addr, u16)> {
        filled(
            |address, size| {
                if is_local { sys!(getsockname(fd, address, size)) } else { sys!(getpeername(fd, address, size)) }
            },
        )
    }
    for (side, is_local) in [("local", true), ("remote", false)] {
        n.add(&format!("{side}Port"), move |_: &Vm, Fd(fd): Fd| Ok(end(fd, is_local)?.2));
        n.add(&format!("{side}InetAddress"), move |vm: &Vm, Fd(fd): Fd| host(vm, None, end(fd, is_local)?.1));
    }
    n.add("getIntOption0", |_: &Vm, Fd(fd): Fd, _converts: bool, level: i32, name: i32| option(fd, level, name));
    n.add("setIntOption0", |_: &Vm, Fd(fd): Fd, _converts: bool, level: i32, name: i32, value: i32| {
        set_option(fd, level, name, value)
    });
    n.add("available", |_: &Vm, Fd(fd): Fd| {
        let mut count = 0i32;
        sys!(ioctl(fd, libc::FIONREAD, &raw mut count)).map(|_| count).map_err(failure)
    });
}

fn datagrams(n: &mut Natives) {
    n.add("receive0", |vm: &Vm, Fd(fd): Fd, to: *mut c_void, count: u32, sender: *mut libc::sockaddr| {
        let mut size = ADDRESS_BYTES;
        vm.when_ready(fd, libc::POLLIN, || {
            sys!(recvfrom(fd, to, count as usize, libc::MSG_DONTWAIT, sender, &raw mut size))
        })
        .map_err(failure)
    });
    n.add("send0", |vm: &Vm, Fd(fd): Fd, from: *mut c_void, count: u32, target: *mut libc::sockaddr, size: u32| {
        vm.when_ready(fd, libc::POLLOUT, || sys!(sendto(fd, from, count as usize, libc::MSG_DONTWAIT, target, size)))
            .map_err(failure)
    });
    n.add("disconnect0", |_: &Vm, Fd(fd): Fd| {
        let nowhere: sockaddr_in = zeroed();
        sys!(connect(fd, (&raw const nowhere).cast(), ADDRESS_BYTES)).map(drop).map_err(failure)
    });
}

/// The library fills in addresses itself.
fn layouts(n: &mut Natives) {
    use libc::sockaddr_in6;
    use std::mem::offset_of;
    let numbers = [
        ("AFINET", libc::AF_INET as usize),
        ("AFINET6", libc::AF_INET6 as usize),
        ("sizeofSockAddr4", size_of::<sockaddr_in>()),
        ("sizeofSockAddr6", size_of::<sockaddr_in6>()),
        ("sizeofFamily", size_of::<libc::sa_family_t>()),
        ("offsetFamily", offset_of!(sockaddr_in, sin_family)),
        ("offsetSin4Port", offset_of!(sockaddr_in, sin_port)),
        ("offsetSin4Addr", offset_of!(sockaddr_in, sin_addr)),
        ("offsetSin6Port", offset_of!(sockaddr_in6, sin6_port)),
        ("offsetSin6Addr", offset_of!(sockaddr_in6, sin6_addr)),
        ("offsetSin6ScopeId", offset_of!(sockaddr_in6, sin6_scope_id)),
        ("offsetSin6FlowInfo", offset_of!(sockaddr_in6, sin6_flowinfo)),
    ];
    numbers.into_iter().for_each(|(name, number)| n.constant(name, number as i32));
}
