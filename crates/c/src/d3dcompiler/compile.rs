//! The calls that read source text.

use std::ffi::{c_char, c_void};

use ferrofx::{
    CompileFlags, Error, FileIncludes, MessageKind, Options, Output, Profile, Severity, Source,
    Stage,
};

use super::blob::{BlobOut, wide_path};
use super::include::{CallerIncludes, Include, STANDARD};
use crate::COMPILER;
use crate::com::*;
use crate::raw::{self, Macro};

/// `D3DCOMPILE_FLAGS2_FORCE_ROOT_SIGNATURE_1_0`.
const FORCE_ROOT_SIGNATURE_1_0: u32 = 1 << 4;

/// FXC's X3713.
const ENTRY_POINT_OF_LIBRARY: u16 = 3713;

/// Versions, as in `d3dcompiler_43.dll`.
const JUNE_2010: u32 = 43;
const LATEST: u32 = 47;

/// The errors for which Microsoft's compiler does not return `E_FAIL`, by their numbers.
const OTHER_RESULTS: [(HResult, &[u16]); 4] = [
    (E_NOTIMPL, &[3535, 3539, 4532]),
    (D3DERR_INVALIDCALL, &[3719]),
    (SEMANTICS_CLASH, &[3536]),
    (D3DXERR_INVALIDDATA, &[1500, 1503, 1504, 4500, 4579, 5190, 5200, 5426, 5589, 5629, 5631]),
];

/// FXC's X3003.
const REDEFINITION: u16 = 3003;

/// The arguments that every call has.
pub(super) struct Call<'a> {
    text: &'a [u8],
    name: &'a str,
    macros: *const Macro,
    include: *mut Include,
    result: BlobOut,
    messages: BlobOut,
}

type Made = Result<Output<Vec<u8>>, Error>;

fn first_code(error: &Error) -> Option<u16> {
    error.messages.iter().find(|message| message.severity == Severity::Error)?.code
}

/// Microsoft's result for a refusal.
fn failure(error: &Error) -> HResult {
    match error.kind() {
        MessageKind::UnknownProfile | MessageKind::ConflictingFlags => D3DERR_INVALIDCALL,
        MessageKind::WarningAsError => D3DXERR_INVALIDDATA,
        _ => {
            let code = first_code(error).unwrap_or_default();
            OTHER_RESULTS.iter().find(|row| row.1.contains(&code)).map_or(E_FAIL, |row| row.0)
        }
    }
}

impl Call<'_> {
    /// Runs a pipeline, and hands over its bytes and messages.
    pub(super) unsafe fn run(&self, pipeline: impl FnOnce(Source<'_>) -> Made) -> HResult {
        // SAFETY: both ask for no more than this function does.
        unsafe { self.hand_over(self.make(pipeline)) }
    }

    unsafe fn make(&self, pipeline: impl FnOnce(Source<'_>) -> Made) -> Made {
        raw::guarded(|| {
            // SAFETY: `macros` is still as the caller gave it.
            let source = Source::new(self.name, self.text).defines(unsafe { self.defines() });
            match self.include {
                none if none.is_null() => pipeline(source),
                STANDARD => pipeline(source.includes(&mut FileIncludes::standard(self.name))),
                // SAFETY: it is neither null nor the standard handler, so it is an `ID3DInclude`
                // that outlives the call.
                include => pipeline(source.includes(&mut unsafe { CallerIncludes::new(include) })),
            }
        })
    }

    unsafe fn hand_over(&self, made: Made) -> HResult {
        let (result, messages) = match made {
            // SAFETY: `result` is null or the caller's place for a blob.
            Ok(output) => (unsafe { self.result.give(output.value) }, output.messages),
            Err(error) => (failure(&error), error.messages),
        };
        if !messages.is_empty() {
            // SAFETY: `messages` is null or the caller's place for a blob.
            unsafe { self.messages.give_text(raw::lines(&messages)) };
        }
        result
    }

    unsafe fn defines(&self) -> impl Iterator<Item = (String, String)> {
        let macros = (0..)
            // SAFETY: the array ends in an entry without a name, and the reading below stops there.
            .map_while(|index| unsafe { self.macros.as_ref().map(|_| &*self.macros.add(index)) });
        // SAFETY: it is an entry of the caller's array, whose strings are null or NUL-terminated.
        macros.map_while(|entry| unsafe { entry.read() }).filter(raw::is_definition)
    }

    /// `habits` are the flags of our own that make it behave as one version of the DLL does.
    pub(super) unsafe fn compile(
        &self,
        entry: *const c_char,
        target: *const c_char,
        flags: [u32; 2],
        habits: CompileFlags,
    ) -> HResult {
        // SAFETY: each is null or the caller's NUL-terminated string.
        let (entry, Some(target)) = (unsafe { raw::text(entry) }, unsafe { raw::text(target) })
        else {
            return D3DERR_INVALIDCALL;
        };
        let misfit = match (Profile::parse_fxc(&target).map(|it| it.stage), &entry) {
            (Some(Stage::Library), Some(_)) => {
                let mut error = raw::refusal(
                    "a library has no entry point, but functions that are marked `export`",
                );
                error.messages[0].code = Some(ENTRY_POINT_OF_LIBRARY);
                Some(error)
            }
            (None | Some(Stage::Effect | Stage::Library), _) | (_, Some(_)) => None,
            (_, None) => Some(raw::refusal("this profile needs the name of an entry point")),
        };
        if let Some(error) = misfit {
            // SAFETY: the pointers in `self` are still as the caller gave them.
            unsafe { self.run(|_| Err(error)) };
            return D3DERR_INVALIDCALL;
        }
        let pipeline = |source: Source<'_>, habits: CompileFlags| {
            let mut options = Options::for_fxc(&target)?;
            // `PIXEL_1` has the bit of a flag of D3DX, so a caller may give it.
            let given = CompileFlags::from_bits_retain(flags[0]);
            options.flags = (given - (CompileFlags::OWN - CompileFlags::PIXEL_1)) | habits;
            options.entry = entry.as_deref().unwrap_or_default().into();
            match options.profile.stage {
                Stage::Effect => options.effect_flags = flags[1],
                _ => options.root_signature_1_0 = flags[1] & FORCE_ROOT_SIGNATURE_1_0 != 0,
            }
            COMPILER.compile(source, &options)
        };
        // SAFETY: the pointers in `self` are still as the caller gave them.
        let attempt = |habits| unsafe { self.make(|source| pipeline(source, habits)) };
        let mut made = attempt(habits);
        // Overloads for `float` and for `double` clash while the two are one type.
        if habits.contains(CompileFlags::DOUBLE_AS_FLOAT)
            && made.as_ref().is_err_and(|error| first_code(error) == Some(REDEFINITION))
        {
            made = attempt(habits - CompileFlags::DOUBLE_AS_FLOAT);
        }
        // SAFETY: as above.
        unsafe { self.hand_over(made) }
    }
}

/// Starts a call whose source is in memory.
pub(super) unsafe fn with_call(
    (text, size, name): (*const u8, usize, *const c_char),
    (macros, include): (*const Macro, *mut Include),
    (result, messages): (BlobOut, BlobOut),
    work: impl FnOnce(&Call<'_>) -> HResult,
) -> HResult {
    // SAFETY: `text` has `size` bytes, `name` is null or NUL-terminated, and each blob's place is
    // null or writable, all for the whole call.
    unsafe {
        result.clear();
        messages.clear();
        if text.is_null() && size != 0 {
            return D3DERR_INVALIDCALL;
        }
        let name = raw::text(name).unwrap_or("memory".into());
        work(&Call { text: raw::slice(text, size), name: &name, macros, include, result, messages })
    }
}

exports! {
    fn D3DCompile(
        text: *const u8, size: usize, name: *const c_char, macros: *const Macro,
        include: *mut Include, entry: *const c_char, target: *const c_char, flags: u32,
        more_flags: u32, code: BlobOut, messages: BlobOut,
    ) -> HResult {
        // SAFETY: every pointer is passed on as the caller gave it, in the same role.
        unsafe {
            with_call((text, size, name), (macros, include), (code, messages), |call| {
                call.compile(entry, target, [flags, more_flags], CompileFlags::empty())
            })
        }
    }

    fn D3DCompile2(
        text: *const u8, size: usize, name: *const c_char, macros: *const Macro,
        include: *mut Include, entry: *const c_char, target: *const c_char, flags: u32,
        more_flags: u32, secondary_flags: u32, secondary: *const c_void, secondary_size: usize,
        code: BlobOut, messages: BlobOut,
    ) -> HResult {
        // SAFETY: every pointer is passed on as the caller gave it, in the same role.
        unsafe {
            D3DCompile2VKD3D(
                text, size, name, macros, include, entry, target, flags, more_flags, secondary_flags,
                secondary, secondary_size, code, messages, LATEST,
            )
        }
    }

    fn D3DCompile2VKD3D(
        text: *const u8, size: usize, name: *const c_char, macros: *const Macro,
        include: *mut Include, entry: *const c_char, target: *const c_char, flags: u32,
        more_flags: u32, secondary_flags: u32, secondary: *const c_void, _secondary_size: usize,
        code: BlobOut, messages: BlobOut, version: u32,
    ) -> HResult {
        // SAFETY: every pointer is passed on as the caller gave it, in the same role.
        unsafe {
            with_call((text, size, name), (macros, include), (code, messages), |call| {
                if secondary_flags != 0 && !secondary.is_null() {
                    call.run(|_| Err(Error::not_implemented("secondary data")));
                    return E_NOTIMPL;
                }
                let mut habits = CompileFlags::empty();
                habits.set(CompileFlags::DOUBLE_AS_FLOAT, version <= JUNE_2010);
                call.compile(entry, target, [flags, more_flags], habits)
            })
        }
    }

    fn D3DCompileFromFile(
        name: *const u16, macros: *const Macro, include: *mut Include, entry: *const c_char,
        target: *const c_char, flags: u32, more_flags: u32, code: BlobOut, messages: BlobOut,
    ) -> HResult {
        // SAFETY: each blob's place is null or writable, `name` is read only if it is not null, and
        // the other pointers are passed on as they came.
        unsafe {
            code.clear();
            messages.clear();
            if name.is_null() {
                return E_FAIL;
            }
            let path = ferrofx::native_path(wide_path(name));
            match &std::fs::read(&path) {
                Ok(text) => {
                    let name = &path.to_string_lossy();
                    let call = Call { text, name, macros, include, result: code, messages };
                    call.compile(entry, target, [flags, more_flags], CompileFlags::empty())
                }
                Err(error) => file_error(error),
            }
        }
    }

    fn D3DPreprocess(
        text: *const u8, size: usize, name: *const c_char, macros: *const Macro,
        include: *mut Include, result: BlobOut, messages: BlobOut,
    ) -> HResult {
        if text.is_null() || result.is_null() {
            return E_INVALIDARG;
        }
        let pipeline = |source: Source<'_>| {
            let mut output = COMPILER.preprocess(source)?;
            output.value.push(0);
            Ok(output)
        };
        // SAFETY: every pointer is passed on as the caller gave it, in the same role.
        unsafe {
            result.unless_failed(|result| {
                with_call((text, size, name), (macros, include), (result, messages), |call| call.run(pipeline))
            })
        }
    }

    fn D3DAssemble(
        text: *const u8, size: usize, name: *const c_char, macros: *const Macro,
        include: *mut Include, flags: u32, code: BlobOut, messages: BlobOut,
    ) -> HResult {
        let flags = CompileFlags::from_bits_retain(flags);
        // SAFETY: every pointer is passed on as the caller gave it, in the same role.
        unsafe {
            with_call((text, size, name), (macros, include), (code, messages), |call| {
                match call.run(|source| COMPILER.assemble(source, flags)) {
                    E_FAIL => D3DXERR_INVALIDDATA,
                    result => result,
                }
            })
        }
    }
}
