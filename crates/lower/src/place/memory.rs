//! Places in memory: buffers, group-shared variables, local arrays and tables. Memory holds words.

use ferrofx_base::{Features, Name, Span};
use ferrofx_ir::debug::Stored;
use ferrofx_ir::layout::{Layout, REGISTER_BYTES};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_ir::{Inst, Kind, Local, Mask, Op, Operand, Table, TableId, Ty};
use smallvec::SmallVec;

use super::Places;
use super::root::{Address, Space};
use super::{Place, Root};
use crate::Result;
use crate::value::{from_low_bits, join_halves, kind_of};

/// One word of a value.
#[derive(Clone, Copy)]
struct Word {
    byte: u32,
    /// Its component, counted in the value.
    component: u32,
    scalar: Scalar,
    is_high_half: bool,
    /// It is a number of 16 or 64 bits, which this memory holds as it is, and not in words.
    is_sized: bool,
    /// Where its vector starts.
    vector: u32,
}

impl Word {
    fn kind(self) -> Kind {
        if self.is_sized || kind_of(self.scalar) == Kind::Float {
            kind_of(self.scalar)
        } else {
            Kind::Int
        }
    }

    /// Whether `next` can be the next lane of the same access.
    fn is_before(self, next: Word) -> bool {
        match self.is_sized || next.is_sized {
            true => self.kind() == next.kind() && next.byte == self.byte + self.scalar.width() / 8,
            false => next.byte == self.byte + 4,
        }
    }
}

type Words = SmallVec<[Word; 16]>;

/// How many of `words` one instruction reaches. A vector is kept whole where it can be.
fn run_length(words: &[Word], space: Space) -> usize {
    let is_next = |pair: &[Word]| {
        pair[0].is_before(pair[1])
            && (space.unit() == 1 || !pair[1].byte.is_multiple_of(space.unit()))
    };
    let length = 1 + words.windows(2).take(3).take_while(|pair| is_next(pair)).count();
    let cut = words.get(length).map(|next| next.vector);
    match words[..length].iter().position(|word| Some(word.vector) == cut) {
        Some(before @ 1..) => before,
        _ => length,
    }
}

fn common_kind(words: &[Word]) -> Kind {
    match words.first() {
        Some(first) if first.is_sized => first.kind(),
        _ if words.iter().all(|word| word.kind() == Kind::Float) => Kind::Float,
        _ => Kind::Int,
    }
}

fn lane_of(word: &Word) -> usize {
    (word.byte % REGISTER_BYTES / 4) as usize
}

impl Places<'_, '_> {
    pub fn layout(&mut self, space: Space) -> &mut Layout {
        let is_buffer = |handle: Operand| {
            let inst = handle.get().map(|it| &self.values.builder.body()[it]);
            let id = inst.filter(|it| it.op == Op::Handle).map(Inst::resource);
            id.is_some_and(|id| self.uniforms.resource(id).kind.class().is_some())
        };
        match (space, &mut self.untyped) {
            (Space::Device(_), Some([device, _])) => device,
            (Space::Raw(handle), Some([_, raw])) if is_buffer(handle) => raw,
            _ if space.unit() == 1 => &mut self.tight,
            _ => &mut self.rows,
        }
    }

    /// Moves on by `index` times `stride` bytes.
    pub fn advance(&mut self, address: &mut Address, index: Operand, stride: u32) {
        let scaled = self.values.binary(Op::IMul, index, stride / address.space.unit());
        address.offset =
            address.offset.get().map_or(scaled, |old| self.values.binary(Op::IAdd, old, scaled));
    }

    /// The offset of `byte`, in the space's unit.
    fn offset_of(&mut self, address: &Address, byte: u32) -> Operand {
        let fixed = self.values.int(byte / address.space.unit());
        address.offset.get().map_or(fixed, |offset| self.values.binary(Op::IAdd, offset, fixed))
    }

    /// The words of a place, in the order of its components.
    fn words(&mut self, address: &Address, place: &Place) -> Words {
        let (types, mut numbers) = (&self.unit.types, Words::new());
        let has_widths = address.space.has_widths();
        self.layout(address.space).leaves(
            types,
            place.whole(),
            address.byte,
            &mut |layout, leaf, start| {
                let lanes = match leaf {
                    Type::Matrix { rows, columns, majority, .. } => {
                        majority.vectors_and_lanes(rows, columns).1
                    }
                    _ => 4,
                };
                layout.numbers_of(leaf, start, |scalar, byte| {
                    let vector = byte - (byte - start) % (4 * u32::from(lanes));
                    let is_sized = has_widths && scalar.is_sized();
                    numbers.push(Word {
                        byte,
                        component: 0,
                        scalar,
                        is_high_half: false,
                        is_sized,
                        vector,
                    });
                });
            },
        );
        let mut words = Words::new();
        for at in 0..self.values.components(place.ty).min(if place.picks.is_some() {
            16
        } else {
            numbers.len()
        }) {
            let word = Word { component: at as u32, ..numbers[place.position(at)] };
            words.push(word);
            if word.scalar.width() == 64 && !word.is_sized {
                words.push(Word { byte: word.byte + 4, is_high_half: true, ..word });
            }
        }
        words
    }

    /// Pushes the value of a place, and returns the last instruction that read it.
    pub fn load_memory(&mut self, address: &Address, place: &Place) -> Operand {
        let mut words = self.words(address, place);
        words.sort_by_key(|word| word.byte);
        let start = self.values.stack.len();
        self.values
            .stack
            .resize(start + self.values.components(place.ty), Operand::undefined(Ty::INT));
        let (mut rest, mut loaded) = (words.as_slice(), Operand::NONE);
        while !rest.is_empty() {
            let run;
            (run, rest) = rest.split_at(run_length(rest, address.space));
            loaded = self.load_run(address, run);
            self.unpack(loaded, run, start);
        }
        loaded
    }

    fn load_run(&mut self, address: &Address, run: &[Word]) -> Operand {
        let (offset, kind) = (self.offset_of(address, run[0].byte), common_kind(run));
        let ty = Ty::new(kind, run.len());
        let (op, id, lanes) = match address.space {
            Space::Raw(buffer) => return self.values.fetch(Op::LoadRaw, ty, &[buffer, offset]),
            Space::Device(base) => return self.values.fetch(Op::LoadAddress, ty, &[base, offset]),
            Space::Structured(buffer, element) => {
                return self.values.fetch(Op::LoadStructured, ty, &[buffer, element, offset]);
            }
            Space::Local(id) => {
                (Op::LoadLocal, id.0, self.values.builder.body().locals[id].ty.lanes())
            }
            Space::Table(id) => {
                (Op::LoadTable, id.0, self.values.builder.body().tables[id].lanes.into())
            }
        };
        let row =
            self.values.builder.emit(Inst::new(op, Ty::new(kind, lanes)).with_imm(id), &[offset]);
        row.swizzle(run.iter().map(lane_of))
    }

    /// Makes the lanes of `vector`, one for each of `words`, components of the value from `start`.
    fn unpack(&mut self, vector: Operand, words: &[Word], start: usize) {
        for (at, word) in words.iter().enumerate() {
            let mut whole = self.values.bitcast(vector, word.kind());
            if word.scalar == Scalar::Bool {
                let stored = self.values.builder.body().origin(whole, at);
                whole = self.values.builder.is_nonzero(whole);
                self.variables
                    .stored_truths
                    .insert(self.values.builder.body().origin(whole, at), stored);
            }
            if word.scalar.width() == 16 && !word.is_sized {
                whole = from_low_bits(&mut self.values.builder, whole, word.scalar);
            }
            let (lane, slot) =
                (self.values.builder.body().origin(whole, at), start + word.component as usize);
            self.values.stack[slot] = match word.is_high_half {
                true if word.scalar.is_sized() => {
                    join_halves(&mut self.values.builder, self.values.stack[slot], lane)
                }
                true => self.values.binary(Op::MakeDouble, self.values.stack[slot], lane),
                false => lane,
            };
        }
    }

    /// The vector of `words`, from the components of the value from `start`.
    fn pack(&mut self, words: &[Word], start: usize) -> Operand {
        let (kind, mut parts) = (common_kind(words), SmallVec::<[Operand; 4]>::new());
        for alike in
            words.chunk_by(|a, b| a.scalar == b.scalar && (a.scalar.width() != 64 || a.is_sized))
        {
            let lanes = alike.iter().map(|word| self.values.stack[start + word.component as usize]);
            let lanes: SmallVec<[Operand; 4]> = lanes.collect();
            let vector = self.values.compose(&lanes);
            let vector = match alike[0].scalar {
                Scalar::Bool => self.truths_as_words(vector),
                Scalar::Double if alike[0].is_high_half => {
                    self.values.unary(Op::DoubleHigh, vector)
                }
                Scalar::Double => self.values.low_words(vector),
                scalar if !scalar.is_sized() || alike[0].is_sized => vector,
                _ if alike[0].is_high_half => self.values.high_bits(vector),
                _ => self.values.low_bits(vector),
            };
            parts.push(self.values.bitcast(vector, kind));
        }
        self.values.compose(&parts)
    }

    /// True is all ones, but a `bool` that is only copied keeps its word, as in FXC. To DXC true is 1.
    fn truths_as_words(&mut self, truths: Operand) -> Operand {
        if self.profile.has(Features::DXIL) {
            return self.values.convert_vector(truths, Scalar::Bool, Scalar::Uint);
        }
        let body = self.values.builder.body();
        let stored = |at| {
            let truth = body.origin(truths, at);
            self.variables.stored_truths.get(&truth).copied().filter(|_| body[truth].op == Op::INe)
        };
        match (0..truths.width()).map(stored).collect::<Option<SmallVec<[Operand; 4]>>>() {
            Some(words) => self.values.compose(&words),
            None => self.values.builder.bool_to_mask(truths),
        }
    }

    /// Stores the value on top of the stack. Components that nothing has set are left out.
    pub fn store_memory(&mut self, address: &Address, place: &Place) {
        let start = self.values.stack.len() - self.values.components(place.ty);
        let mut words = self.words(address, place);
        if address.space.unit() != 1 || place.ty.numeric_scalar().is_none() {
            words.retain(|word| {
                !self.values.is_unset(self.values.stack[start + word.component as usize])
            });
        }
        words.sort_by_key(|word| word.byte);
        let mut rest = words.as_slice();
        while !rest.is_empty() {
            let run;
            (run, rest) = rest.split_at(run_length(rest, address.space));
            let (offset, value) = (self.offset_of(address, run[0].byte), self.pack(run, start));
            match address.space {
                Space::Raw(buffer) => self.values.act(Op::StoreRaw, &[buffer, offset, value]),
                Space::Structured(buffer, element) => {
                    self.values.act(Op::StoreStructured, &[buffer, element, offset, value]);
                }
                Space::Device(base) => self.values.act(Op::StoreAddress, &[base, offset, value]),
                Space::Local(id) => {
                    let mask = Mask::first(run.len()).0 << lane_of(&run[0]);
                    let store = Inst::new(Op::StoreLocal, Ty::VOID).with_imm(id.0).with_aux(mask);
                    self.values.builder.emit(store, &[offset, value]);
                }
                Space::Table(_) => unreachable!("a table is made only for reading"),
            }
        }
    }

    /// The buffer and address of a scalar, as an atomic operation takes them.
    pub fn atomic_address(&mut self, address: &Address, place: &Place) -> Option<[Operand; 2]> {
        let byte = self.words(address, place).first()?.byte;
        let offset = self.offset_of(address, byte);
        match address.space {
            Space::Raw(memory) | Space::Device(memory) => Some([memory, offset]),
            Space::Structured(buffer, element) => {
                Some([buffer, self.values.compose(&[element, offset])])
            }
            Space::Local(_) | Space::Table(_) => None,
        }
    }

    /// Narrows a vector or matrix in memory to its part `index`, if the parts are evenly spaced.
    pub fn index_numbers_in_memory(
        &mut self,
        place: &mut Place,
        index: Operand,
        count: u32,
        ty: TypeId,
    ) -> bool {
        let Root::Memory(mut address) = place.root else { return false };
        let words = self.words(&address, place);
        let each = words.len() / count as usize;
        let mut steps = words.iter().zip(&words[each..]).map(|(a, b)| b.byte.wrapping_sub(a.byte));
        let step = steps.next().unwrap_or(0);
        if step % address.space.unit() != 0 || (step as i32) < 0 || steps.any(|other| other != step)
        {
            return false;
        }
        self.advance(&mut address, index, step);
        place.root = Root::Memory(address);
        place.pick(ty, 0..self.values.components(ty));
        true
    }

    fn texel_words(&mut self, ty: TypeId) -> Words {
        let mut words = self.words(
            &Address::new(Space::Raw(Operand::NONE)),
            &Place::new(Root::OutOfRange(Span::NONE), ty),
        );
        words.truncate(4);
        words
    }

    /// The kind in which a texel of type `ty` is fetched.
    pub fn texel_kind(&mut self, ty: TypeId) -> Kind {
        match ty.numeric_scalar().map(kind_of) {
            Some(Kind::Float | Kind::Float16) => Kind::Float,
            Some(_) => Kind::Int,
            None => common_kind(&self.texel_words(ty)),
        }
    }

    /// Pushes the value of type `ty` that a fetch gave.
    pub fn push_texel(&mut self, fetched: Operand, ty: TypeId) {
        let (start, count) = (self.values.stack.len(), self.values.components(ty));
        if let Some(Kind::Float | Kind::Int) = ty.numeric_scalar().map(kind_of) {
            return self.values.push(fetched.truncate(count.min(4)));
        }
        if let Some(scalar) = ty.numeric_scalar().filter(|it| it.width() == 16) {
            let narrow = self.values.convert_vector(
                fetched.truncate(count.min(4)),
                scalar.as_word(),
                scalar,
            );
            return self.values.push(narrow);
        }
        let words = self.texel_words(ty);
        self.values.stack.resize(start + count, Operand::undefined(Ty::INT));
        self.unpack(fetched, &words, start);
    }

    /// Pops a value of type `ty`, and gives the four lanes that store it.
    pub fn pack_texel(&mut self, mut ty: TypeId) -> Operand {
        if let Some(scalar) = ty.numeric_scalar().filter(|it| it.width() == 16) {
            let narrow = ty;
            ty = narrow.with_scalar(scalar.as_word());
            self.values.convert(narrow, ty);
        }
        let (start, words) =
            (self.values.stack.len() - self.values.components(ty), self.texel_words(ty));
        let packed = self.pack(&words, start);
        self.values.stack.truncate(start);
        packed.swizzle((0..4).map(|at| if at < packed.width() { at } else { 0 }))
    }

    /// A new local array that can hold a value of type `ty`.
    pub fn allocate(&mut self, name: Name, ty: TypeId) -> Place {
        let id = self.values.builder.body().locals.next_id();
        let address = Address::new(Space::Local(id));
        let place = Place::new(Root::Memory(address), ty);
        let words = self.words(&address, &place);
        let lanes = words.iter().map(lane_of).max().unwrap_or(0) + 1;
        let length = self.rows.size(&self.unit.types, ty).div_ceil(REGISTER_BYTES).max(1);
        self.values.builder.add_local(Local {
            name,
            ty: Ty::new(common_kind(&words), lanes),
            length,
        });
        place
    }

    /// Where the components of a place lie, counted from `first`, if it is a known part of a local array.
    pub(super) fn stored_components(&mut self, place: &Place, first: u32) -> Vec<Stored> {
        let Root::Memory(
            address @ Address { space: Space::Local(local), offset: Operand::NONE, .. },
        ) = place.root
        else {
            return Vec::new();
        };
        let words = self.words(&address, place).into_iter().filter(|word| !word.is_high_half);
        let stored = words.map(|word| Stored {
            component: first + word.component,
            local,
            row: word.byte / REGISTER_BYTES,
            lane: lane_of(&word) as u8,
        });
        stored.collect()
    }

    /// The table of an array's elements, if they are all constants.
    pub fn table_of(&mut self, array: &Place, span: Span) -> Result<Option<TableId>> {
        let key =
            if let Root::Saved { start, .. } = array.root { Some((start, array.ty)) } else { None };
        if let Some(&table) = key.and_then(|key| self.variables.tables.get(&key)) {
            return Ok(Some(table));
        }
        let start = self.values.stack.len();
        self.load(array, span)?;
        let body = self.values.builder.body();
        let fits = |&lane: &Operand| {
            let is_int = body.kind_of(lane) == Kind::Int;
            body.constant(lane, 0).is_some_and(|bits| !(is_int && ferrofx_ir::whole::is_wide(bits)))
        };
        let table =
            self.values.stack[start..].iter().all(fits).then(|| self.tabulate(array, start));
        self.values.stack.truncate(start);
        if let Some((key, table)) = key.zip(table) {
            self.variables.tables.insert(key, table);
        }
        Ok(table)
    }

    fn tabulate(&mut self, array: &Place, start: usize) -> TableId {
        let words = self.words(&Address::new(Space::Table(TableId(0))), array);
        let length = self.rows.size(&self.unit.types, array.ty).div_ceil(REGISTER_BYTES);
        let lanes = words.iter().map(lane_of).max().unwrap_or(0) as u8 + 1;
        let mut table = Table { lanes, rows: vec![[0; 4]; length as usize] };
        for word in &words {
            let lane = self.values.stack[start + word.component as usize];
            let bits = self.values.builder.body().constant(lane, 0).unwrap_or(0);
            table.rows[(word.byte / REGISTER_BYTES) as usize][lane_of(word)] = match word.scalar {
                Scalar::Bool => (bits as u32).wrapping_neg(),
                _ => (bits >> (32 * u32::from(word.is_high_half))) as u32,
            };
        }
        let same = self
            .values
            .builder
            .body()
            .tables
            .enumerate()
            .rev()
            .take(64)
            .find(|other| *other.1 == table);
        same.map(|same| same.0).unwrap_or_else(|| self.values.builder.add_table(table))
    }
}
