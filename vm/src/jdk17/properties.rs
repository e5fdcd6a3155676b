//! The system properties that the library expects from the VM and from the platform.

use std::collections::BTreeMap;

use super::natives::os;
use crate::options::Main;
use crate::vm::Vm;

pub(super) const VM_NAME: &str = "Heapglass VM";
pub(super) const VM_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The slots of `SystemProps.Raw`, in the order of its `_NDX` constants.
const PLATFORM_SLOTS: &str = "display_country display_language display_script display_variant file_encoding file_separator \
    format_country format_language format_script format_variant ftp_nonProxyHosts ftp_proxyHost ftp_proxyPort \
    http_nonProxyHosts http_proxyHost http_proxyPort https_proxyHost https_proxyPort java_io_tmpdir line_separator os_arch \
    os_name os_version path_separator socksNonProxyHosts socksProxyHost socksProxyPort sun_arch_abi sun_arch_data_model \
    sun_cpu_endian sun_cpu_isalist sun_io_unicode_encoding sun_jnu_encoding sun_os_patch_level sun_stderr_encoding \
    sun_stdout_encoding user_dir user_home user_name";

/// Keys and values in turn.
pub(super) fn of_vm(vm: &Vm) -> Vec<String> {
    let (options, home) = (&vm.options, vm.jdk.home.display());
    let mut all: BTreeMap<&str, String> = [
        ("java.home", home.to_string()),
        ("java.library.path", "/usr/lib64:/lib64:/lib:/usr/lib".to_owned()),
        ("java.vm.info", "interpreted mode".to_owned()),
        ("java.vm.name", VM_NAME.to_owned()),
        ("java.vm.specification.name", "Java Virtual Machine Specification".to_owned()),
        ("java.vm.specification.vendor", "Oracle Corporation".to_owned()),
        ("java.vm.specification.version", super::VERSION.to_owned()),
        ("java.vm.vendor", "Heapglass".to_owned()),
        ("java.vm.version", VM_VERSION.to_owned()),
        ("jdk.debug", "release".to_owned()),
        ("sun.boot.library.path", format!("{home}/lib")),
        ("sun.java.launcher", "SUN_STANDARD".to_owned()),
        ("sun.nio.MaxDirectMemorySize", "-1".to_owned()),
    ]
    .into();
    all.extend(options.properties.iter().map(|(key, value)| (key.as_str(), value.clone())));
    match &options.main {
        Main::Jar(jar) => _ = all.insert("java.class.path", jar.clone()),
        Main::Module(main) => _ = all.insert("jdk.module.main", main.split('/').next().unwrap_or_default().to_owned()),
        Main::Class(_) | Main::Version => {}
    }
    if let Main::Class(main) | Main::Jar(main) | Main::Module(main) = &options.main {
        all.insert(
            "sun.java.command",
            [main].into_iter().chain(&options.arguments).cloned().collect::<Vec<_>>().join(" "),
        );
    }
    all.into_iter().flat_map(|(key, value)| [key.to_owned(), value]).collect()
}

/// The language, the country and the encoding of a part of the locale, such as `de_DE.UTF-8`.
fn locale(category: &str) -> (String, Option<String>, &'static str) {
    let name = ["LC_ALL", category, "LANG"]
        .into_iter()
        .find_map(|it| std::env::var(it).ok().filter(|it| !it.is_empty()))
        .unwrap_or_default();
    let encoding = if name.to_lowercase().replace('-', "").contains(".utf8") { "UTF-8" } else { "ANSI_X3.4-1968" };
    match name.split(['.', '@']).next().unwrap_or_default().split('_').collect::<Vec<_>>()[..] {
        ["C"] if encoding == "UTF-8" => ("en".to_owned(), None, encoding),
        ["" | "C" | "POSIX"] | [] => ("en".to_owned(), Some("US".to_owned()), encoding),
        [language, ref rest @ ..] => (language.to_owned(), rest.first().map(|&it| it.to_owned()), encoding),
    }
}

pub(super) fn of_platform() -> Vec<Option<String>> {
    let (display, format, user) = (locale("LC_MESSAGES"), locale("LC_CTYPE"), os::user(None));
    let value = |slot| {
        Some(match slot {
            "display_language" => display.0.clone(),
            "display_country" => display.1.clone()?,
            "format_language" => format.0.clone(),
            "format_country" => format.1.clone()?,
            "file_encoding" | "sun_jnu_encoding" => format.2.to_owned(),
            "file_separator" => "/".to_owned(),
            "line_separator" => "\n".to_owned(),
            "path_separator" => ":".to_owned(),
            "java_io_tmpdir" => "/tmp".to_owned(),
            "os_arch" => std::env::consts::ARCH.replace("x86_64", "amd64"),
            "os_name" => "Linux".to_owned(),
            "os_version" => std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default().trim().to_owned(),
            "sun_arch_data_model" => usize::BITS.to_string(),
            "sun_cpu_endian" => "little".to_owned(),
            "sun_io_unicode_encoding" => "UnicodeLittle".to_owned(),
            "user_dir" => std::env::current_dir().unwrap_or_default().display().to_string(),
            "user_home" => user.as_ref().map_or("?", |it| &it.1).to_owned(),
            "user_name" => user.as_ref().map_or("?", |it| &it.0).to_owned(),
            _ => return None,
        })
    };
    PLATFORM_SLOTS.split(' ').map(value).collect()
}
