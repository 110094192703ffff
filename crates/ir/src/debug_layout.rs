//! What the debug information of SPIR-V and of DXIL both say of a shader: how its variables' types are laid out, and
//! how DXC would be asked to compile it.

use ferrofx_base::{CompileFlags, Stage};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Shader;
use crate::types::{Scalar, Type, TypeId, TypeTable};

/// Variables are shown without padding, and matrices row by row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// As [`components`](crate::debug::components) counts them.
    pub components: u32,
    pub bits: u32,
}

/// Where one number is in a variable.
#[derive(Clone, Debug)]
pub struct Place {
    /// The element, field, row and lane at each level.
    pub path: SmallVec<[u32; 4]>,
    /// In bits.
    pub offset: u32,
    pub scalar: Scalar,
    /// The length of the vector or row that the last step of `path` is in; 0 if there is none.
    pub lanes: u8,
}

pub struct Layouts<'a> {
    pub types: &'a TypeTable,
    /// For each struct, all that lies before each field, and last the whole.
    structs: FxHashMap<TypeId, Vec<Size>>,
}

impl<'a> Layouts<'a> {
    pub fn new(types: &'a TypeTable) -> Self {
        Layouts { types, structs: FxHashMap::default() }
    }

    /// It recurses only as deeply as types may nest.
    pub fn size(&mut self, ty: TypeId) -> Size {
        let number = |scalar: Scalar| Size { components: 1, bits: scalar.width() };
        let (one, count) = match self.types.get(ty) {
            Type::Void => return Size::default(),
            Type::Scalar(scalar) => (number(scalar), 1),
            Type::Vector(scalar, lanes) => (number(scalar), lanes.into()),
            Type::Matrix { scalar, rows, columns, .. } => (number(scalar), (rows * columns).into()),
            Type::Array { element, length } | Type::Patch { element, points: length, .. } => {
                (self.size(element), length)
            }
            Type::Struct(_) => return self.starts(ty).last().copied().unwrap_or_default(),
            _ => (number(Scalar::Uint), 1),
        };
        Size {
            components: one.components.saturating_mul(count),
            bits: one.bits.saturating_mul(count),
        }
    }

    /// What lies before each field of a struct, and then the whole.
    pub fn starts(&mut self, ty: TypeId) -> &[Size] {
        let types = self.types;
        if let (Type::Struct(id), false) = (types.get(ty), self.structs.contains_key(&ty)) {
            let (mut starts, mut sum) = (vec![Size::default()], Size::default());
            for field in types.structs[id].fields.iter() {
                let size = self.size(field.ty);
                sum.components = sum.components.saturating_add(size.components);
                sum.bits = sum.bits.saturating_add(size.bits);
                starts.push(sum);
            }
            self.structs.insert(ty, starts);
        }
        self.structs.get(&ty).map_or(&[], Vec::as_slice)
    }

    /// None if the component is an object.
    pub fn place(&mut self, mut ty: TypeId, mut component: u32) -> Option<Place> {
        let (mut path, mut offset) = (SmallVec::new(), 0u32);
        let (scalar, lanes) = loop {
            let (index, before, inner) = match self.types.get(ty) {
                Type::Scalar(scalar) => break (scalar, 0),
                Type::Vector(scalar, lanes) => break (scalar, lanes),
                Type::Matrix { scalar, columns, .. } => {
                    path.push(component / u32::from(columns));
                    break (scalar, columns);
                }
                Type::Array { element, .. } | Type::Patch { element, .. } => {
                    let size = self.size(element);
                    let index = component.checked_div(size.components)?;
                    let bits = size.bits.saturating_mul(index);
                    (index, Size { components: index * size.components, bits }, element)
                }
                Type::Struct(id) => {
                    let fields = &self.types.structs[id].fields;
                    let starts = self.starts(ty);
                    let index = starts.partition_point(|it| it.components <= component) - 1;
                    (index as u32, starts[index], fields.get(index)?.ty)
                }
                _ => return None,
            };
            path.push(index);
            (ty, component) = (inner, component - before.components);
            offset = offset.saturating_add(before.bits);
        };
        // A vector of one lane is shown as a scalar.
        path.extend((lanes > 1).then(|| component % u32::from(lanes)));
        let offset = offset.saturating_add(component * scalar.width());
        Some(Place { path, offset, scalar, lanes: if lanes > 1 { lanes } else { 0 } })
    }
}

/// The names and values of DXC's options that would compile `shader` again from its sources.
pub fn dxc_arguments(shader: &Shader) -> Vec<(String, String)> {
    const SWITCHES: [(CompileFlags, &str); 5] = [
        (CompileFlags::DEBUG, "Zi"),
        (CompileFlags::SKIP_OPTIMIZATION, "Od"),
        (CompileFlags::PACK_MATRIX_ROW_MAJOR, "Zpr"),
        (CompileFlags::IEEE_STRICTNESS, "Gis"),
        (CompileFlags::ENABLE_16BIT_TYPES, "enable-16bit-types"),
    ];
    let interface = &shader.interface;
    let mut all = vec![("T", shader.profile.to_string())];
    all.extend((shader.profile.stage != Stage::Library).then(|| ("E", interface.name.to_string())));
    let switches = SWITCHES.iter().filter(|it| shader.flags.contains(it.0));
    all.extend(switches.map(|it| (it.1, String::new())));
    let defines = interface.sources.iter().flat_map(|sources| &sources.defines);
    all.extend(defines.map(|(name, value)| ("D", format!("{name}={value}"))));
    all.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
