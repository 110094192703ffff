//! Packs the elements of a signature into rows, as DXC does.
//!
//! Two stages link by row and column, so a shader of ours works beside one of DXC's only if this is exact. Each element
//! takes the first place that the rules allow:
//!
//! - A row has one interpolation mode and one width of component.
//! - From left to right a row has plain values, then system values, then those that the rasterizer makes.
//! - A system value does not share a row with an array, as a run-time index would reach it. A tessellation factor may,
//!   if the array lies within its own rows.
//! - Clip and cull distances lie in two rows at most.
//!
//! By default the elements go in their order of declaration, so one that is added at the end moves no other.

use std::cmp::Reverse;
use std::ops::Range;

use ferrofx_base::{CompileFlags, Stage};
use ferrofx_d3d::dxil::{Element, SemanticKind};
use ferrofx_d3d::sm4::Interpolation;
use ferrofx_ir::{Shader, Side};

const ROWS: usize = Element::MAX_ROWS as usize;
const DISTANCE_ROWS: usize = 2;

/// Whether the code reads it by an operation of its own, so that the element only says that it is there.
pub(super) fn is_shadow(kind: SemanticKind, stage: Stage, side: Side) -> bool {
    kind == SemanticKind::SampleIndex
        || (kind, stage, side) == (SemanticKind::PrimitiveId, Stage::Geometry, Side::Input)
}

/// Sets each element's `start`. An error is the id of an element for which there is no room.
pub(super) fn pack(
    elements: &mut [Element],
    shader: &Shader,
    side: Side,
    is_optimized: bool,
) -> Result<(), usize> {
    let stage = shader.profile.stage;
    let has_16_bit_types = shader.flags.contains(CompileFlags::ENABLE_16BIT_TYPES);
    let mut blocks = Vec::with_capacity(elements.len());
    for (id, element) in elements.iter_mut().enumerate() {
        use SemanticKind::*;
        let class = match element.kind {
            Target => {
                element.start = Some((element.indices[0], 0));
                continue;
            }
            Depth | DepthLessEqual | DepthGreaterEqual | Coverage | StencilRef | Barycentrics
            | CullPrimitive => continue,
            kind if is_shadow(kind, stage, side) => continue,
            Arbitrary => Class::Plain,
            ClipDistance | CullDistance => Class::Distance,
            TessFactor | InsideTessFactor => Class::TessFactor,
            IsFrontFace => Class::Generated,
            PrimitiveId if stage != Stage::Mesh => Class::Generated,
            _ => Class::System,
        };
        let format = (element.interpolation, has_16_bit_types && element.component.bits() == 16);
        let (rows, columns, stream) =
            (element.indices.len(), element.columns.into(), element.stream);
        blocks.push(Block { id, stream, rows, columns, class, format });
    }
    blocks.sort_by_key(|block| block.stream);
    let mut set = |block: &Block, (row, column): Place| {
        elements[block.id].start = Some((row as u32, column as u8))
    };
    blocks.chunk_by_mut(|one, other| one.stream == other.stream).try_for_each(|blocks| {
        match (stage, side) {
            (Stage::Vertex, Side::Input) => stack(blocks, &mut set),
            _ if is_optimized => pack_optimized(blocks, &mut set),
            _ => pack_in_order(blocks, &mut set),
        }
    })
}

/// A row and a column.
type Place = (usize, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Plain,
    System,
    Distance,
    TessFactor,
    Generated,
}

impl Class {
    /// It does not fall from left to right in a row.
    fn rank(self) -> u8 {
        match self {
            Class::Plain => 0,
            Class::System | Class::Distance | Class::TessFactor => 1,
            Class::Generated => 2,
        }
    }
}

#[derive(Clone, Copy)]
struct Block {
    id: usize,
    stream: u8,
    rows: usize,
    columns: usize,
    class: Class,
    /// With whether its components have 16 bits.
    format: (Interpolation, bool),
}

impl Block {
    /// Whether it goes on above, and below, one of its rows.
    fn links(&self, row: usize) -> [bool; 2] {
        [row > 0, row + 1 < self.rows]
    }

    /// An array of tessellation factors keeps to the last column, which leaves most room beside it.
    fn first_column(&self) -> usize {
        if self.class == Class::TessFactor && self.rows > 1 { 3 } else { 0 }
    }
}

#[derive(Clone, Copy, Default)]
struct Row {
    columns: [Option<Class>; 4],
    format: Option<(Interpolation, bool)>,
    /// Whether an array in it goes on above, and below.
    links: [bool; 2],
}

impl Row {
    fn admits(&self, block: &Block, links: [bool; 2], column: usize) -> bool {
        let is_within =
            |inner: [bool; 2], outer: [bool; 2]| inner[0] <= outer[0] && inner[1] <= outer[1];
        let bounds_arrays =
            |class| matches!(class, Class::System | Class::Generated | Class::TessFactor);
        let (left, rest) = self.columns.split_at(column);
        let (own, right) = rest.split_at(block.columns);
        own.iter().all(Option::is_none)
            && self.format.is_none_or(|format| format == block.format)
            && left.iter().flatten().all(|other| other.rank() <= block.class.rank())
            && right.iter().flatten().all(|other| other.rank() >= block.class.rank())
            && (!bounds_arrays(block.class) || is_within(self.links, links))
            && (!self.columns.into_iter().flatten().any(bounds_arrays)
                || is_within(links, self.links))
    }
}

struct Grid([Row; ROWS]);

impl Grid {
    fn new() -> Grid {
        Grid([Row::default(); ROWS])
    }

    fn find(&self, block: &Block, rows: Range<usize>) -> Option<Place> {
        let starts = rows.start..(rows.end.min(ROWS) + 1).checked_sub(block.rows)?;
        let open = starts.filter(|&row| self.0[row].columns.contains(&None));
        let mut places = open.flat_map(|row| {
            (block.first_column()..=4 - block.columns).map(move |column| (row, column))
        });
        places.find(|&(row, column)| {
            (0..block.rows).all(|at| self.0[row + at].admits(block, block.links(at), column))
        })
    }

    fn put(&mut self, block: &Block, (row, column): Place) {
        for (at, row) in self.0[row..][..block.rows].iter_mut().enumerate() {
            row.columns[column..][..block.columns].fill(Some(block.class));
            row.format = Some(block.format);
            row.links = [0, 1].map(|side| row.links[side] | block.links(at)[side]);
        }
    }

    fn take(&mut self, block: &Block, rows: Range<usize>) -> Result<Place, usize> {
        let place = self.find(block, rows).ok_or(block.id)?;
        self.put(block, place);
        Ok(place)
    }
}

/// The input assembler fills whole rows.
fn stack(blocks: &[Block], set: &mut impl FnMut(&Block, Place)) -> Result<(), usize> {
    let mut next = 0;
    blocks.iter().try_for_each(|block| {
        set(block, (next, 0));
        next += block.rows;
        if next <= ROWS { Ok(()) } else { Err(block.id) }
    })
}

/// The distances are packed in two rows of their own, each of which takes a whole row of the signature when it is first needed.
fn pack_in_order(blocks: &[Block], set: &mut impl FnMut(&Block, Place)) -> Result<(), usize> {
    let (mut grid, mut distances, mut homes) = (Grid::new(), Grid::new(), Vec::new());
    for block in blocks {
        if block.class != Class::Distance {
            set(block, grid.take(block, 0..ROWS)?);
            continue;
        }
        let (row, column) = distances.take(block, 0..DISTANCE_ROWS)?;
        let missing = (row + block.rows).saturating_sub(homes.len());
        if missing > 0 {
            let from = homes.first().filter(|_| block.rows > 1).map_or(0, |first| first + 1);
            let (home, _) =
                grid.take(&Block { rows: missing, columns: 4, ..*block }, from..ROWS)?;
            homes.extend(home..home + missing);
        }
        if block.rows > 1 && homes[1] != homes[0] + 1 {
            return Err(block.id);
        }
        set(block, (homes[row], column));
    }
    Ok(())
}

/// The hardest to place go first: whole rows, arrays of tessellation factors, and then class by class.
fn pack_optimized(blocks: &mut [Block], set: &mut impl FnMut(&Block, Place)) -> Result<(), usize> {
    let round = |block: &Block| match block.class {
        Class::Plain | Class::System if block.columns == 4 => 0,
        Class::TessFactor if block.rows > 1 => 1,
        Class::Plain => 2,
        Class::System | Class::TessFactor => 3,
        Class::Distance => 4,
        Class::Generated => 5,
    };
    blocks.sort_by_key(|it| (round(it), it.format.0, Reverse(it.rows), Reverse(it.columns)));
    let mut grid = Grid::new();
    for blocks in blocks.chunk_by(|one, other| round(one) == round(other)) {
        match blocks[0].class {
            Class::Distance if blocks.iter().any(|block| block.rows > 1) => {
                place_distance_arrays(&mut grid, blocks, set)?
            }
            Class::Distance => place_distances(&mut grid, blocks, set)?,
            _ => blocks
                .iter()
                .try_for_each(|block| grid.take(block, 0..ROWS).map(|place| set(block, place)))?,
        }
    }
    Ok(())
}

/// Packs them in two rows, and finds a place for what is in each as a whole.
fn place_distances(
    grid: &mut Grid,
    blocks: &[Block],
    set: &mut impl FnMut(&Block, Place),
) -> Result<(), usize> {
    let mut apart = Grid::new();
    let places = blocks
        .iter()
        .map(|block| apart.take(block, 0..DISTANCE_ROWS))
        .collect::<Result<Vec<_>, _>>()?;
    for row in 0..DISTANCE_ROWS {
        let members = blocks.iter().zip(&places).filter(|(_, place)| place.0 == row);
        let Some((first, _)) = members.clone().next() else { continue };
        let columns = members.clone().map(|(block, _)| block.columns).sum();
        let (home, start) = grid.take(&Block { columns, ..*first }, 0..ROWS)?;
        members.for_each(|(block, place)| set(block, (home, start + place.1)));
    }
    Ok(())
}

/// Finds the first two neighbouring rows that have room for them all.
fn place_distance_arrays(
    grid: &mut Grid,
    blocks: &[Block],
    set: &mut impl FnMut(&Block, Place),
) -> Result<(), usize> {
    let fits = |&row: &usize| {
        let mut trial = Grid(grid.0);
        blocks.iter().all(|block| trial.take(block, row..row + DISTANCE_ROWS).is_ok())
    };
    let row = (0..ROWS).find(fits).ok_or(blocks[0].id)?;
    blocks.iter().try_for_each(|block| {
        grid.take(block, row..row + DISTANCE_ROWS).map(|place| set(block, place))
    })
}
