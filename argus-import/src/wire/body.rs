//! The body of a request or a response, which may be compressed.

use std::borrow::Cow;
use std::io::Read;

/// A body as it was sent.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    bytes: Option<&'a [u8]>,
    encoding: &'a str,
}

impl<'a> Body<'a> {
    /// The most bytes that are read of one body, before or after decompression.
    pub const LARGEST: usize = 64 << 20;

    /// `bytes` is `None` if they were not kept. `encoding` is its `Content-Encoding`.
    pub fn new(bytes: Option<&'a [u8]>, encoding: &'a str) -> Self {
        Self { bytes, encoding }
    }

    /// A body that is not compressed.
    pub fn plain(bytes: &'a [u8]) -> Self {
        Self::new(Some(bytes), "")
    }

    /// `None` if it is too large, or in an unknown encoding. Of a body that is cut short, this
    /// gives as much as there is.
    pub(super) fn decoded(self) -> Option<Cow<'a, [u8]>> {
        let bytes = self.bytes?;
        let decoder: Box<dyn Read> = match &*self.encoding.trim().to_lowercase() {
            "" | "identity" => return (bytes.len() <= Self::LARGEST).then_some(bytes.into()),
            "gzip" | "x-gzip" => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            "deflate" => Box::new(flate2::read::ZlibDecoder::new(bytes)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(bytes, 4096)),
            "zstd" => Box::new(zstd::Decoder::new(bytes).ok()?),
            _ => return None,
        };
        let mut decoded = Vec::new();
        let _ = decoder.take(Self::LARGEST as u64 + 1).read_to_end(&mut decoded);
        (decoded.len() <= Self::LARGEST).then_some(decoded.into())
    }
}
