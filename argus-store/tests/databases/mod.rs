//! A new store in each database.

use argus_store::Store;
use tempfile::TempDir;

pub fn store() -> (TempDir, String, Store) {
    let folder = TempDir::new().unwrap();
    let place = folder.path().join("runs").display().to_string();
    let store = Store::open(&place).unwrap();
    (folder, place, store)
}

/// The URL of a new, empty schema.
#[cfg(feature = "postgres")]
pub fn postgres(schema: &str) -> Option<String> {
    let Ok(url) = std::env::var("ARGUS_TEST_POSTGRES") else {
        assert!(std::env::var("CI").is_err(), "CI needs ARGUS_TEST_POSTGRES");
        return None;
    };
    let schema = &schema[..schema.len().min(60)];
    let sql = format!("DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}");
    assert!(
        std::process::Command::new("psql")
            .args([&url, "-qc", &sql])
            .output()
            .unwrap()
            .status
            .success()
    );
    Some(format!("{url}&options=-c%20search_path%3D{schema}"))
}

/// A test of both databases.
#[macro_export]
macro_rules! on_both {
    ($($test:ident)+) => {$(
        mod $test {
            #[test]
            fn sqlite() {
                let (_folder, _, store) = $crate::databases::store();
                super::$test(store);
            }

            #[test]
            #[cfg(feature = "postgres")]
            fn postgres() {
                $crate::databases::postgres(stringify!($test)).iter().for_each(|url| super::$test(super::Store::open(url).unwrap()));
            }
        }
    )+};
}
