//! `IDxcContainerReflection` and `IDxcContainerBuilder`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use ferrofx::container::{self, Chunk, Tag};
use ferrofx::dxc::whole_container;
use ferrofx::{Error, desc};

use super::blob::{self, Borrowed};
use super::foreign::{Interface, Out, Reference, answer};
use super::result::{Kind, Results};
use crate::abi::Convention;
use crate::com::*;
use crate::{raw, reflect};

const REFLECTION: Guid = Guid::new(0xd2c21b26_8350_4bdc_976a_331ce6f4c54c);
const BUILDER: Guid = Guid::new(0x334b1f50_2292_4b35_99a1_25588d8c17fe);

const E_BOUNDS: HResult = 0x8000_000b_u32 as i32;
const NOT_FOUND: HResult = 0x8007_0490_u32 as i32;
const NOT_VALID_STATE: HResult = 0x8007_139f_u32 as i32;
pub const CONTAINER_INVALID: HResult = 0x80aa_000d_u32 as i32;
const DUPLICATE_PART: HResult = 0x80aa_0011_u32 as i32;
pub const MISSING_PART: HResult = 0x80aa_0012_u32 as i32;
pub const INCORRECT_ROOT_SIGNATURE: HResult = 0x80aa_0014_u32 as i32;

const ILDB: Tag = Tag(*b"ILDB");

/// The parts that can change while the code stays valid.
const OPTIONAL_PARTS: [Tag; 6] = [Tag::PRIV, Tag::RTS0, Tag::STAT, Tag::ILDN, ILDB, Tag(*b"SRCI")];

pub fn reflect(bytes: &[u8], interface: Option<&Guid>) -> Result<Reference, HResult> {
    let interface = *interface.ok_or(E_POINTER)?;
    let of_shader = reflect::Interface::find(interface);
    if of_shader.is_none() && interface != reflect::LIBRARY_REFLECTION {
        return Err(E_NOINTERFACE);
    }
    let reflector = raw::guarded(|| {
        let container = whole_container(bytes)?;
        // SAFETY: each object is new, and has the native convention.
        Ok(unsafe {
            match of_shader {
                Some(interface) => {
                    let shader = desc::describe(&container)?;
                    Reference::adopt(reflect::Reflector::create(
                        shader,
                        interface,
                        Convention::Native,
                    ))
                }
                None => Reference::adopt(reflect::Library::create(
                    desc::describe_library(&container)?,
                    reflect::Interface::D3d12,
                    Convention::Native,
                )),
            }
        })
    });
    reflector.or(Err(E_INVALIDARG))
}

/// The container that was last loaded.
struct Parts {
    interface: Guid,
    loaded: Mutex<Option<Loaded>>,
}

struct Loaded {
    parts: Vec<(Tag, Vec<u8>)>,
    is_signed: bool,
    has_new_root_signature: bool,
}

type This = Object<Parts>;

impl Class for Parts {
    fn implements(&self, interface: Guid) -> bool {
        interface == self.interface
    }
}

static REFLECTION_METHODS: Methods<9> =
    interface![Parts: load, part_count, part_tag, part_content, find_part, part_reflection];
static BUILDER_METHODS: Methods<7> = interface![Parts: load, add_part, remove_part, serialize];

pub fn create_reflection() -> Reference {
    Reference::new(&REFLECTION_METHODS, Parts { interface: REFLECTION, loaded: Mutex::new(None) })
}

pub fn create_builder() -> Reference {
    Reference::new(&BUILDER_METHODS, Parts { interface: BUILDER, loaded: Mutex::new(None) })
}

impl Parts {
    fn lock(&self) -> MutexGuard<'_, Option<Loaded>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Loaded) -> Result<T, HResult>) -> Result<T, HResult> {
        work(self.lock().as_mut().ok_or(NOT_VALID_STATE)?)
    }
}

impl Loaded {
    fn part(&self, index: u32) -> Result<&(Tag, Vec<u8>), HResult> {
        self.parts.get(index as usize).ok_or(E_BOUNDS)
    }

    fn position(&self, tag: Tag) -> Option<usize> {
        self.parts.iter().position(|part| part.0 == tag)
    }

    fn container(&self) -> Vec<u8> {
        container::from_chunks(self.parts.iter().map(|(tag, data)| Chunk { tag: *tag, data }))
    }

    /// What came without a digest goes without one, as nothing here has validated it.
    fn serialize(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = self.container();
        if self.has_new_root_signature {
            container::verify_root_signature(&bytes, &bytes)?;
        }
        if !self.is_signed {
            bytes[container::DIGEST].fill(0);
        }
        Ok(bytes)
    }
}

fn optional_tag(code: u32) -> Result<Tag, HResult> {
    Some(Tag(code.to_le_bytes())).filter(|tag| OPTIONAL_PARTS.contains(tag)).ok_or(E_INVALIDARG)
}

native_abi! {
    fn load(this: &This, source: Option<Interface>) -> HResult {
        let mut loaded = this.state.lock();
        *loaded = None;
        let Some(source) = source else { return S_OK };
        // SAFETY: the caller promises a blob.
        let bytes = unsafe { Borrowed::of(source) };
        let whole = whole_container(bytes.as_ref()).ok().filter(|_| container::is_container(bytes.as_ref()));
        let Some(Ok(chunks)) = whole.as_deref().map(container::chunks_ignoring_checksum) else { return E_INVALIDARG };
        *loaded = Some(Loaded {
            parts: chunks.iter().map(|chunk| (chunk.tag, chunk.data.into())).collect(),
            is_signed: container::chunks(bytes.as_ref()).is_ok(),
            has_new_root_signature: false,
        });
        S_OK
    }

    fn part_count(this: &This, count: *mut u32) -> HResult {
        // SAFETY: it is null or points to a `UINT32`.
        unsafe { answer(count, this.state.with(|it| Ok(it.parts.len() as u32))) }
    }

    fn part_tag(this: &This, index: u32, tag: *mut [u8; 4]) -> HResult {
        // SAFETY: it is null or points to a `UINT32`.
        unsafe { answer(tag, this.state.with(|it| Ok(it.part(index)?.0.0))) }
    }

    fn part_content(this: &This, index: u32, out: Out) -> HResult {
        // SAFETY: `out` is null or the caller's place for a blob.
        unsafe { out.give(|| this.state.with(|it| Ok(blob::binary(it.part(index)?.1.clone())))) }
    }

    fn find_part(this: &This, tag: u32, index: *mut u32) -> HResult {
        let found = this.state.with(|it| it.position(Tag(tag.to_le_bytes())).ok_or(NOT_FOUND));
        // SAFETY: it is null or points to a `UINT32`.
        unsafe { answer(index, found.map(|index| index as u32)) }
    }

    fn part_reflection(this: &This, index: u32, interface: Option<&Guid>, out: Out) -> HResult {
        let make = |loaded: &mut Loaded| match loaded.part(index)?.0 {
            Tag::DXIL | Tag::STAT | ILDB => reflect(&loaded.container(), interface),
            _ => Err(E_NOTIMPL),
        };
        // SAFETY: `out` is null or the caller's place for a reflector.
        unsafe { out.give(|| this.state.with(make)) }
    }

    fn add_part(this: &This, tag: u32, source: Option<Interface>) -> HResult {
        let added = this.state.with(|loaded| {
            let tag = optional_tag(tag)?;
            // SAFETY: the caller promises a blob.
            let data = unsafe { Borrowed::of(source.ok_or(E_INVALIDARG)?) };
            if loaded.position(tag).is_some() {
                return Err(DUPLICATE_PART);
            }
            // Private data may have any size, so it stays last, where it leaves the others aligned.
            let place = loaded.position(Tag::PRIV).unwrap_or(loaded.parts.len());
            loaded.parts.insert(place, (tag, data.as_ref().into()));
            loaded.has_new_root_signature |= tag == Tag::RTS0;
            Ok(S_OK)
        });
        added.unwrap_or_else(|error| error)
    }

    fn remove_part(this: &This, tag: u32) -> HResult {
        let removed = this.state.with(|loaded| {
            let tag = optional_tag(tag)?;
            loaded.parts.remove(loaded.position(tag).ok_or(MISSING_PART)?);
            loaded.has_new_root_signature &= tag != Tag::RTS0;
            Ok(S_OK)
        });
        removed.unwrap_or_else(|error| error)
    }

    fn serialize(this: &This, out: Out) -> HResult {
        let make = |loaded: &mut Loaded| {
            let results = match raw::guarded(|| loaded.serialize()) {
                Ok(bytes) => Results::new(S_OK, "").with_primary(Kind::OBJECT, blob::binary(bytes)),
                Err(error) => Results::failure(INCORRECT_ROOT_SIGNATURE, error),
            };
            Ok(results.into_object())
        };
        // SAFETY: `out` is null or the caller's place for a result.
        unsafe { out.give(|| this.state.with(make)) }
    }
}
