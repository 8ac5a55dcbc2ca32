//! Rust's errors as Python's.

use argus_store::StoreError;
use pyo3::PyErr;
use pyo3::exceptions::PyOSError;

pub(crate) fn os_error(error: StoreError) -> PyErr {
    PyOSError::new_err(error.to_string())
}
