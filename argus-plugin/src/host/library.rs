//! Opens a plugin's file, once. A library is never unloaded: its values and threads may live on.

use std::collections::BTreeMap;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use abi_stable::StableAbi;
use abi_stable::abi_stability::abi_checking::check_layout_compatibility;
use object::Object;

use crate::abi;

const NOT_A_PLUGIN: &str =
    "it is a library, but not an Argus plugin; its crate needs `argus_plugin::export!`";

/// The error is the cause and the next step.
pub(super) fn open(path: &Path) -> Result<abi::Plugin, String> {
    static OPENED: Mutex<BTreeMap<PathBuf, abi::Plugin>> = Mutex::new(BTreeMap::new());
    // A bare file name would make the system search its own folders.
    let path = for_this_system(path)
        .canonicalize()
        .map_err(|error| format!("{error}; check the path, or build the plugin"))?;
    let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(plugin) = opened.get(&path) {
        return Ok(*plugin);
    }
    let ending = inspect(&path)?;
    Ok(*opened.entry(path.clone()).or_insert(link(&path, &ending)?))
}

/// One `argus.yaml` serves every system, whichever of their names for a library it has.
fn for_this_system(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem =
        [".so", ".dylib", ".dll"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(&name);
    let own = [
        format!("{stem}{DLL_SUFFIX}"),
        format!("{DLL_PREFIX}{}{DLL_SUFFIX}", stem.replace('-', "_")),
    ];
    own.iter()
        .map(|name| path.with_file_name(name))
        .find(|it| it.is_file())
        .unwrap_or(path.to_owned())
}

/// Loading runs a library's code, and a cut-off one crashes the loader, so the file is read first.
/// Returns what the names of its two symbols end in.
fn inspect(path: &Path) -> Result<String, String> {
    let advice = "name the file that `cargo build --release` put in target/release";
    let bytes = std::fs::read(path).map_err(|error| format!("{error}; {advice}"))?;
    let exports = object::File::parse(&*bytes).and_then(|file| file.exports());
    let exports = exports.map_err(|_| format!("it is not a whole shared library; {advice}"))?;
    let names = exports.iter().filter_map(|export| std::str::from_utf8(export.name()).ok());
    let endings: Vec<&str> =
        names.filter_map(|name| Some(name.split_once("argus_plugin_abi")?.1)).collect();
    // A plugin that depends on another exports both.
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_namesake = |ending: &&&str| ending.strip_prefix('_') == stem.strip_prefix(DLL_PREFIX);
    match (&endings[..], endings.iter().find(is_namesake)) {
        ([], _) => Err(NOT_A_PLUGIN.to_owned()),
        ([ending], _) | (_, Some(ending)) => Ok((*ending).to_owned()),
        _ => Err("it holds several plugins; keep the name that cargo gave the file".to_owned()),
    }
}

fn link(path: &Path, ending: &str) -> Result<abi::Plugin, String> {
    let rebuild = "rebuild it with this release's SDK";
    let refused = |error: libloading::Error| {
        let cause =
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        format!("{cause}; rebuild it for this machine")
    };
    // SAFETY: the user named this file as a plugin, and so trusts its code. The two symbols have
    // these types in every plugin of this ABI version, and the library is never unloaded.
    let entry = unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(path).map_err(refused)?));
        let version = **library
            .get::<*const u32>(&format!("argus_plugin_abi{ending}"))
            .map_err(|_| NOT_A_PLUGIN)?;
        if version != abi::VERSION {
            return Err(format!(
                "it has ABI {version}, and this release has ABI {}; {rebuild}",
                abi::VERSION
            ));
        }
        library
            .get::<extern "C" fn() -> abi::Entry>(&format!("argus_plugin_entry{ending}"))
            .map_err(|_| NOT_A_PLUGIN)?()
    };
    check_layout_compatibility(abi::Plugin::LAYOUT, entry.layout)
        .map_err(|_| format!("its types are not those of ABI {}; {rebuild}", abi::VERSION))?;
    Ok(entry.plugin)
}
