//! `D3DCompressShaders` and `D3DDecompressShaders`.

use ferrofx_compress::{Keep, Set};

use super::blob::BlobOut;
use crate::com::*;
use crate::raw;

/// `D3D_COMPRESS_SHADER_KEEP_ALL_PARTS`.
const KEEP_ALL_PARTS: u32 = 1;

/// `D3D_SHADER_DATA`.
#[repr(C)]
struct ShaderData {
    bytes: *const u8,
    size: usize,
}

exports! {
    fn D3DCompressShaders(count: u32, shaders: *const ShaderData, flags: u32, result: BlobOut) -> HResult {
        if flags & !KEEP_ALL_PARTS != 0 || result.is_null() || shaders.is_null() && count > 0 {
            return E_FAIL;
        }
        let keep = if flags == KEEP_ALL_PARTS { Keep::All } else { Keep::AllButReflection };
        // SAFETY: `shaders` has `count` entries, each of which is null or has its size, and `result` is the caller's
        // place for a blob.
        unsafe {
            result.clear();
            let shaders = raw::slice(shaders, count as usize).iter().map(|it| raw::slice(it.bytes, it.size));
            raw::guarded(|| Ok(ferrofx_compress::compress(&Vec::from_iter(shaders), keep)?))
                .map_or(E_FAIL, |set| result.give(set))
        }
    }

    fn D3DDecompressShaders(
        data: *const u8, size: usize, count: u32, start: u32, indices: *const u32, _flags: u32,
        results: BlobOut, total: *mut u32,
    ) -> HResult {
        if results.is_null() && count > 0 {
            return E_FAIL;
        }
        // SAFETY: `data` is null or has `size` bytes, and `indices` is null or has `count` numbers.
        let (bytes, indices) = unsafe { (raw::slice(data, size), raw::slice(indices, count as usize)) };
        let read = raw::guarded(|| {
            let mut set = Set::read(bytes)?;
            let number = |at: usize| indices.get(at).map_or((start as usize).saturating_add(at), |&it| it as usize);
            let shaders = (0..count as usize).map(|at| set.shader(number(at))).collect::<Result<Vec<_>, _>>()?;
            Ok((set.count(), shaders))
        });
        let Ok((held, shaders)) = read else { return E_FAIL };
        // SAFETY: `total` is null or points to a `UINT`, and `results` has room for `count` blobs.
        unsafe {
            raw::store(total, || held as u32);
            for (at, shader) in shaders.into_iter().enumerate() {
                results.in_array(at).clear();
                if let Some(shader) = shader {
                    results.in_array(at).give(shader);
                }
            }
        }
        S_OK
    }
}
