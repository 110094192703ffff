//! `IDxcPdbUtils2`, and the older `IDxcPdbUtils`, which gives its strings as `BSTR`s.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ferrofx::dxc::{CompilerVersion, Pdb};

use super::blob::{self, Borrowed};
use super::foreign::{Interface, Out, Reference, answer};
use super::text::{self, CP_UTF8, Wide};
use super::version;
use crate::com::*;
use crate::raw;

const PDB_UTILS_1: Guid = Guid::new(0xe6c9647e_9d6a_4c3b_b94c_524b5a6c343d);
const PDB_UTILS_2: Guid = Guid::new(0x4315d938_f369_4f93_95a2_252017cc3807);

#[derive(Default)]
struct PdbUtils(Mutex<Option<Pdb>>);

type Newer = Object<PdbUtils>;
type Older = Object<TearOff<PdbUtils>>;

/// The lists of strings, in the order of their methods.
const SOURCE_NAMES: u8 = 0;
const FLAGS: u8 = 1;
const WORDS: u8 = 2;
const OPTION_NAMES: u8 = 3;
const OPTION_VALUES: u8 = 4;
const DEFINES: u8 = 5;
/// These have at most one.
const PROFILE: u8 = 6;
const ENTRY_POINT: u8 = 7;
const NAME: u8 = 8;

/// The methods that both interfaces have in a row, from `GetFlagCount` to `GetName`, and then the named ones.
macro_rules! with_lists {
    ([$($class:tt)*] $this:ty: $($before:expr),*; $($after:expr),*) => {
        interface![$($class)*:
            load::<$this>, count::<$this, SOURCE_NAMES>, source::<$this>, item::<$this, SOURCE_NAMES>, $($before,)*
            count::<$this, FLAGS>, item::<$this, FLAGS>, count::<$this, WORDS>, item::<$this, WORDS>,
            count::<$this, OPTION_NAMES>, pair::<$this>, count::<$this, DEFINES>, item::<$this, DEFINES>,
            first::<$this, PROFILE>, first::<$this, ENTRY_POINT>, first::<$this, SOURCE_NAMES>, hash::<$this>,
            first::<$this, NAME>, $($after),*
        ]
    };
}

static METHODS: Methods<28> = with_lists![[PdbUtils] Newer: zero, library;
    compiler_version::<Newer>, zero, nothing, nothing, is_full::<Newer>, is_reference];
static OLDER_METHODS: Methods<27> = with_lists![[TearOff<PdbUtils>] Older: ;
    is_full::<Older>, retired, compiler_version::<Older>, retired, retired, override_arguments, retired];

impl Class for PdbUtils {
    fn implements(&self, interface: Guid) -> bool {
        interface == PDB_UTILS_2
    }

    fn tear_off(&self, interface: Guid) -> Option<&'static [*const ()]> {
        (interface == PDB_UTILS_1).then_some(&OLDER_METHODS.0)
    }
}

pub fn create() -> Reference {
    Reference::new(&METHODS, PdbUtils::default())
}

/// What differs between the two interfaces.
trait Face {
    /// A string for the caller, which may be null.
    type Text;

    fn utils(&self) -> &PdbUtils;
    fn text(text: Option<&str>) -> Self::Text;

    fn loaded(&self) -> MutexGuard<'_, Option<Pdb>> {
        self.utils().0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn list(&self, list: u8) -> Vec<String> {
        self.loaded().as_ref().map(|pdb| strings(pdb, list)).unwrap_or_default()
    }
}

impl Face for Newer {
    type Text = Option<Reference>;

    fn utils(&self) -> &PdbUtils {
        &self.state
    }

    fn text(text: Option<&str>) -> Option<Reference> {
        text.map(blob::wide)
    }
}

impl Face for Older {
    type Text = *mut Wide;

    fn utils(&self) -> &PdbUtils {
        // SAFETY: a tear-off keeps its owner alive.
        unsafe { &(*self.state.0).state }
    }

    fn text(text: Option<&str>) -> *mut Wide {
        text.map_or(std::ptr::null_mut(), text::counted_for_caller)
    }
}

fn strings(pdb: &Pdb, list: u8) -> Vec<String> {
    let options = pdb.arguments.iter();
    let values =
        |of: &'static str| options.clone().filter(move |it| it.0 == of).map(|it| it.1.clone());
    match list {
        SOURCE_NAMES => pdb.sources.iter().map(|it| it.0.clone()).collect(),
        FLAGS => {
            let is_flag = |it: &&(String, String)| !matches!(&*it.0, "T" | "E" | "D" | "");
            Pdb::words(&Vec::from_iter(options.filter(is_flag).cloned()))
        }
        WORDS => Pdb::words(&pdb.arguments),
        OPTION_NAMES => options.map(|it| it.0.clone()).collect(),
        OPTION_VALUES => options.map(|it| it.1.clone()).collect(),
        DEFINES => values("D").collect(),
        PROFILE => values("T").next_back().into_iter().collect(),
        ENTRY_POINT => {
            let has_entry = values("T").next_back().is_some_and(|it| !it.starts_with("lib"));
            values("E").next_back().or(has_entry.then(|| "main".into())).into_iter().collect()
        }
        _ => pdb.name.iter().cloned().collect(),
    }
}

/// Makes the string only if the caller has a place for it.
unsafe fn give_text<F: Face>(place: *mut F::Text, text: Option<&str>) -> HResult {
    // SAFETY: `place` is null or the caller's place for a string, who then owns it.
    unsafe { raw::store(place, || F::text(text)) };
    if place.is_null() { E_POINTER } else { S_OK }
}

struct Version(CompilerVersion);

static VERSION_METHODS: Methods<6> = interface![Version: release, version_flags, commit];
static DESCRIPTION_METHODS: Methods<4> = interface![TearOff<Version>: description];

impl Class for Version {
    fn implements(&self, interface: Guid) -> bool {
        matches!(interface, version::INFO_1 | version::INFO_2)
    }

    fn tear_off(&self, interface: Guid) -> Option<&'static [*const ()]> {
        (interface == version::INFO_3).then_some(&DESCRIPTION_METHODS.0)
    }
}

unsafe fn give_c_string(place: *mut *mut u8, string: &str) -> HResult {
    // SAFETY: `place` is null or the caller's place for a string, who then frees it.
    unsafe { raw::store(place, || text::for_caller(&[string.as_bytes(), b"\0"].concat())) };
    if place.is_null() { E_POINTER } else { S_OK }
}

native_abi! {
    fn load<F: Face>(this: &F, blob: Option<Interface>) -> HResult {
        let Some(blob) = blob else { return E_POINTER };
        // SAFETY: the caller promises a blob.
        let bytes = unsafe { Borrowed::of(blob) };
        let mut loaded = this.loaded();
        *loaded = raw::guarded(|| Pdb::read(bytes.as_ref())).ok();
        if loaded.is_some() { S_OK } else { E_INVALIDARG }
    }

    fn count<F: Face, const LIST: u8>(this: &F, place: *mut u32) -> HResult {
        // SAFETY: `place` is null or points to a `UINT32`.
        unsafe { answer(place, Ok(this.list(LIST).len() as u32)) }
    }

    fn item<F: Face, const LIST: u8>(this: &F, index: u32, place: *mut F::Text) -> HResult {
        let list = this.list(LIST);
        let Some(text) = list.get(index as usize) else { return E_INVALIDARG };
        // SAFETY: `place` is as the caller gave it.
        unsafe { give_text::<F>(place, Some(text)) }
    }

    fn first<F: Face, const LIST: u8>(this: &F, place: *mut F::Text) -> HResult {
        // SAFETY: `place` is as the caller gave it.
        unsafe { give_text::<F>(place, this.list(LIST).first().map(String::as_str)) }
    }

    fn pair<F: Face>(this: &F, index: u32, name: *mut F::Text, value: *mut F::Text) -> HResult {
        let lists = [OPTION_NAMES, OPTION_VALUES].map(|list| this.list(list));
        let results = [name, value].into_iter().zip(&lists).map(|(place, list)| {
            let Some(text) = list.get(index as usize) else { return E_INVALIDARG };
            // SAFETY: `place` is as the caller gave it.
            unsafe { give_text::<F>(place, Some(text.as_str()).filter(|it| !it.is_empty())) }
        });
        results.min().unwrap_or(S_OK)
    }

    fn source<F: Face>(this: &F, index: u32, out: Out) -> HResult {
        let text = this.loaded().as_ref().and_then(|pdb| Some(pdb.sources.get(index as usize)?.1.clone()));
        // As in DXC, the size counts a final NUL.
        let terminated = |text: Vec<u8>| blob::create(Box::new([text, vec![0]].concat()), Some(CP_UTF8));
        // SAFETY: `out` is null or the caller's place for a blob.
        unsafe { out.give(|| text.map(terminated).ok_or(E_INVALIDARG)) }
    }

    fn hash<F: Face>(this: &F, out: Out) -> HResult {
        let hash = this.loaded().as_ref().and_then(|pdb| pdb.hash.clone());
        // SAFETY: `out` is null or the caller's place for a blob.
        unsafe { out.give(|| hash.map(blob::binary).ok_or(E_FAIL)) }
    }

    fn is_full<F: Face>(this: &F) -> i32 {
        this.loaded().as_ref().is_some_and(|pdb| pdb.is_full).into()
    }

    /// Whether it only names a PDB.
    fn is_reference(this: &Newer) -> i32 {
        this.loaded().as_ref().is_none_or(|pdb| pdb.sources.is_empty() && !pdb.is_full).into()
    }

    fn compiler_version<F: Face>(this: &F, out: Out) -> HResult {
        let version = this.loaded().as_ref().and_then(|pdb| pdb.version.clone());
        // SAFETY: `out` is null or the caller's place for an object.
        unsafe { out.give(|| Ok(Reference::new(&VERSION_METHODS, Version(version.ok_or(E_FAIL)?)))) }
    }

    /// The PDBs of libraries, a custom toolchain and the whole shader are in a part that DXC itself never writes.
    fn zero(_this: &Newer, place: *mut u32) -> HResult {
        // SAFETY: `place` is null or points to a `UINT32`.
        unsafe { answer(place, Ok(0)) }
    }

    fn nothing(_this: &Newer, out: Out) -> HResult {
        // SAFETY: `out` is null or the caller's place for a blob.
        unsafe { out.set(None) };
        if out.is_null() { E_POINTER } else { S_OK }
    }

    fn library(_this: &Newer, _index: u32, _utils: Out, _name: Out) -> HResult {
        E_INVALIDARG
    }

    /// DXC too has given up the methods that compile a PDB again.
    fn retired(_this: &Older, _argument: *const ()) -> HResult {
        E_NOTIMPL
    }

    fn override_arguments(_this: &Older, _pairs: *const (), _count: u32) -> HResult {
        E_NOTIMPL
    }

    fn release(this: &Object<Version>, major: *mut u32, minor: *mut u32) -> HResult {
        let release = this.state.0.release;
        // SAFETY: each is null or points to a `UINT32`.
        unsafe { answer(major, Ok(release.0.into())).min(answer(minor, Ok(release.1.into()))) }
    }

    fn version_flags(this: &Object<Version>, flags: *mut u32) -> HResult {
        // SAFETY: it is null or points to a `UINT32`.
        unsafe { answer(flags, Ok(this.state.0.flags)) }
    }

    fn commit(this: &Object<Version>, count: *mut u32, hash: *mut *mut u8) -> HResult {
        // SAFETY: each is null or the caller's place for its value.
        unsafe { answer(count, Ok(this.state.0.commits)).min(give_c_string(hash, &this.state.0.commit)) }
    }

    fn description(this: &Object<TearOff<Version>>, text: *mut *mut u8) -> HResult {
        // SAFETY: a tear-off keeps its owner alive, and `text` is as the caller gave it.
        unsafe {
            let owner = &*this.state.0;
            give_c_string(text, &owner.state.0.description)
        }
    }
}
