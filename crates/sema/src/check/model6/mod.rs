//! What shader model 6 added to the language's library: intrinsics, types, constants and descriptor heaps.
//!
//! The rest of the checker comes here only where it would otherwise report an error, or for a type that FXC's
//! dialect cannot name. So that dialect pays nothing for any of it.

mod empty_array;
mod heap;
mod interpolate;
mod library;
mod pointer;
mod ray;
mod sized;
mod types;

use ferrofx_base::{Code, Diagnostic, Features, Profile, Span, Target, Version};
use ferrofx_ir::types::{BufferType, Majority, Scalar, TextureType, Type, TypeId, UavType};
use ferrofx_syntax::ast::Ident;

use super::expr::Operand;
use super::numeric::Shape;
use super::template::TemplateArgument;
use super::{Checked, Checker, refuse};
use crate::hir::{ExprKind, GlobalId, Intrinsic, IntrinsicRow, Model6};

const UINT: TypeId = TypeId::scalar(Scalar::Uint);

const UAV_MEMORY: u32 = 1;

/// Those of ray tracing are in `ray`.
const CONSTANTS: &[(&str, u32)] = &[
    ("SAMPLER_FEEDBACK_MIN_MIP", 0),
    ("SAMPLER_FEEDBACK_MIP_REGION_USED", 1),
    ("UAV_MEMORY", UAV_MEMORY),
    ("GROUP_SHARED_MEMORY", 2),
    ("NODE_INPUT_MEMORY", 4),
    ("NODE_OUTPUT_MEMORY", 8),
    ("ALL_MEMORY", 15),
    ("GROUP_SYNC", 1),
    ("GROUP_SCOPE", 2),
    ("DEVICE_SCOPE", 4),
    ("vk::CrossDeviceScope", 0),
    ("vk::DeviceScope", 1),
    ("vk::WorkgroupScope", 2),
    ("vk::SubgroupScope", 3),
    ("vk::InvocationScope", 4),
    ("vk::QueueFamilyScope", 5),
];

/// What the checker has declared by itself, each at its first use. No item owns these, so every use leaves the cache.
#[derive(Clone, Default)]
pub(super) struct Declared {
    ray_desc: Option<TypeId>,
    triangle_attributes: Option<TypeId>,
    /// The `vk::BufferPointer` to each type.
    pointers: rustc_hash::FxHashMap<TypeId, TypeId>,
    /// The array of no elements of each type.
    empty_arrays: rustc_hash::FxHashMap<TypeId, TypeId>,
    /// Their names. No expression can use one.
    subobjects: rustc_hash::FxHashSet<ferrofx_base::Symbol>,
    /// The array that stands for a descriptor heap, for each type that it is read as.
    heaps: Vec<(TypeId, GlobalId)>,
}

fn lacking(profile: Profile, needs: Features, what: &str, span: Span) -> Diagnostic {
    let first = Target::all().iter().find(|it| it.features.contains(needs));
    let Version(major, minor) = first.map_or(profile.version, |it| it.profile.version);
    let Version(own_major, own_minor) = profile.version;
    let message =
        format!("{what} needs shader model {major}.{minor}, and this is {own_major}.{own_minor}");
    Diagnostic::error(Code::UnsupportedOperation, span, message)
}

impl Checker<'_> {
    /// Whether the names of shader model 6 mean anything, if only to say what they need.
    pub(super) fn knows_model_6(&self) -> bool {
        !self.dialect.is_fxc() || self.profile.has(Features::DXIL)
    }

    /// An error, if the profile lacks these features and the entry point reaches this function.
    pub(super) fn need(&mut self, features: Features, what: &str, span: Span) {
        if !self.profile.has(features) {
            self.defer(lacking(self.profile, features, &format!("`{what}`"), span));
        }
    }

    fn missing<T>(&mut self, what: impl std::fmt::Display, span: Span) -> Checked<T> {
        Err(self.report(Diagnostic::not_implemented(span, what)))
    }

    pub(super) fn model6_node(
        &mut self,
        which: Model6,
        arguments: &[Operand],
        ty: TypeId,
        span: Span,
    ) -> Operand {
        self.reads_variable = true;
        let arguments = self.ids(arguments);
        self.node(ExprKind::Intrinsic { intrinsic: Intrinsic::Model6(which), arguments }, ty, span)
    }

    /// Returns nothing if the arguments fit none of the rows, which have one name.
    pub(super) fn model6_call(
        &mut self,
        which: Model6,
        rows: &[IntrinsicRow],
        arguments: &mut [Operand],
        span: Span,
    ) -> Checked<Option<Operand>> {
        let Some(row) = rows.iter().find(|row| row.parameters.len() == arguments.len()) else {
            return Ok(None);
        };
        self.need(which.needs(), row.name, span);
        self.reads_variable = true;
        match which {
            Model6::ReadRay(value, _) if value.is_matrix() => {
                Ok(Some(self.model6_node(which, &[], ray::matrix_type(row.name.as_bytes()), span)))
            }
            Model6::TraceRay | Model6::CallShader | Model6::ReportHit | Model6::DispatchMesh => {
                self.call_with_record(which, row, arguments, span).map(Some)
            }
            Model6::Barrier => {
                // A barrier for one UAV is one for all.
                let memory = match self.unit.types.get(arguments[0].ty) {
                    Type::Uav { .. } => Operand::constant(UAV_MEMORY.into(), UINT, span),
                    _ => self.convert(arguments[0], UINT)?,
                };
                let semantics = self.convert(arguments[1], UINT)?;
                Ok(Some(self.model6_node(which, &[memory, semantics], TypeId::VOID, span)))
            }
            Model6::LoadAddress | Model6::StoreAddress => {
                let address = self.convert(arguments[0], TypeId::scalar(Scalar::Uint64))?;
                let value = (which == Model6::StoreAddress).then(|| arguments[1]);
                let explicit = self.explicit_type();
                self.access_as(which, explicit, &[address], value, span).map(Some)
            }
            _ => {
                if let Some(scalar) = row.result.scalar.filter(|it| it.width() == 16) {
                    self.check_available(scalar, span)?;
                }
                Ok(self.apply(row, arguments, span)?.map(|call| call.untyped_if(false)))
            }
        }
    }

    /// A method of an object, if it is none of those in the table of methods.
    pub(super) fn model6_method(
        &mut self,
        object: Operand,
        name: Ident,
        arguments: &[Operand],
        span: Span,
    ) -> Checked<Option<Operand>> {
        let ty = self.unit.types.get(object.ty);
        let is_writable = matches!(ty, Type::Uav { view: UavType::Raw, .. });
        let is_raw = is_writable || ty == Type::Buffer(BufferType::Raw);
        let explicit = if is_raw { self.explicit_type() } else { None };
        let is_templated = explicit.is_some();
        match (ty, self.bytes(name.symbol), arguments) {
            (Type::RayQuery { flags }, ..) => {
                self.query_method(object, flags, name, arguments, span)
            }
            (_, b"Load", &[address]) if is_raw && is_templated => {
                let address = self.convert(address, UINT)?;
                self.access_as(Model6::LoadAs, explicit, &[object, address], None, span).map(Some)
            }
            (_, b"Load", &[address, status]) if is_raw && is_templated => {
                let place =
                    [object, self.convert(address, UINT)?, self.output(status, UINT, false)?];
                self.access_as(Model6::LoadAsWithStatus, explicit, &place, None, span).map(Some)
            }
            // As in DXC, `Store` writes its value as it is, whatever the type.
            (_, b"Store", &[address, value]) if is_writable => {
                let address = self.convert(address, UINT)?;
                self.access_as(Model6::StoreAs, explicit, &[object, address], Some(value), span)
                    .map(Some)
            }
            (Type::Texture(TextureType::Subpass { texel, is_multisampled }), b"SubpassLoad", _)
                if arguments.len() == usize::from(is_multisampled) =>
            {
                let mut operands = vec![object];
                for &sample in arguments {
                    operands.push(self.convert(sample, TypeId::scalar(Scalar::Int))?);
                }
                Ok(Some(self.model6_node(Model6::LoadSubpass, &operands, texel.ty, span)))
            }
            _ if is_templated => self.no_form(name, arguments).map(Some),
            _ => Ok(None),
        }
    }

    /// The `T` of `Load<T>`.
    fn explicit_type(&mut self) -> Option<TypeId> {
        let [TemplateArgument::Type(named)] = self.explicit[..] else { return None };
        self.explicit.clear();
        Some(named.ty)
    }

    /// A load from `place`, or a store of `value` there, as the call's template argument.
    fn access_as(
        &mut self,
        which: Model6,
        explicit: Option<TypeId>,
        place: &[Operand],
        value: Option<Operand>,
        span: Span,
    ) -> Checked<Operand> {
        let value = value.map(|value| self.contents(value));
        let ty = explicit.or(value.map(|value| value.ty)).unwrap_or(UINT);
        if ty == TypeId::VOID || self.contains_objects(ty) {
            let name = self.spell(ty);
            return refuse!(
                self,
                Code::BadElementType,
                span,
                "a buffer holds numbers, unlike `{name}`"
            );
        }
        let Some(value) = value else {
            // For DXIL, DXC reads a matrix that is in no struct by rows, whatever its majority.
            let ty = match Shape::of(ty) {
                Some((scalar, Shape::Matrix(rows, columns)))
                    if self.unit.is_like_dxc && self.unit.types.has_dxil_layout =>
                {
                    TypeId::matrix(scalar, rows, columns, Majority::Row)
                }
                _ => ty,
            };
            return Ok(self.model6_node(which, place, ty, span));
        };
        // A matrix's majority is in its type, and says how it is stored.
        let mut value = self.convert(value, ty)?;
        if value.ty != ty && Shape::of(ty).is_some() {
            let id = self.id(value);
            value = self.node(ExprKind::Convert(id), ty, span);
        }
        Ok(self.model6_node(which, &[place, &[value]].concat(), TypeId::VOID, span))
    }
}
