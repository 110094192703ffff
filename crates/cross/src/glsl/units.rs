//! OpenGL's texture units, each of which holds a texture together with a sampler.
//!
//! The module gives each texture a unit. That goes to its pair with the lowest sampler, in this stage or in its partner.
//! Each further pair takes a unit from past all the declared textures, in a grid with a row for each declared sampler
//! and a column for each texture. So it is the same in every permutation and stage, as long as the grid fits.

use ferrofx::spirv::{DeclaredSlot, Descriptor, Module, RegisterClass, Table};

/// The texture units that every OpenGL 3.3 has.
const CERTAIN_UNITS: u32 = 48;

pub(super) struct Units<'a> {
    textures: Vec<&'a DeclaredSlot>,
    /// By register.
    samplers: Vec<&'a str>,
    /// Where the grid begins, if there is room for it.
    grid: Option<u32>,
    /// The lowest unit that is free otherwise.
    next: u32,
}

fn length(counts: impl Iterator<Item = u32>) -> u32 {
    counts.fold(0, u32::saturating_add)
}

impl<'a> Units<'a> {
    pub fn new(module: &'a Module) -> Self {
        let textures = module
            .declared
            .iter()
            .filter(|it| it.table == Table::TextureUnit && it.count != u32::MAX);
        let textures = Vec::from_iter(textures);
        let mut samplers = Vec::from_iter(
            module.declared.iter().filter(|it| it.register.class == RegisterClass::Sampler),
        );
        samplers.sort_by_key(|it| (it.register.space, it.register.index));
        let used = module.descriptors.iter().filter(|it| it.table == Table::TextureUnit);
        let all =
            textures.iter().map(|it| (it.slot, it.count)).chain(used.map(|it| (it.slot, it.count)));
        let next = all.map(|(slot, count)| slot.binding.saturating_add(count)).max().unwrap_or(0);
        let cells =
            length(textures.iter().map(|it| it.count)).saturating_mul(samplers.len() as u32);
        let grid = Some(next).filter(|_| cells > 0 && next.saturating_add(cells) <= CERTAIN_UNITS);
        Units { textures, samplers: samplers.iter().map(|it| &*it.name).collect(), grid, next }
    }

    /// The name and unit of a texture's pair with each of its own samplers, where `None` stands for its loads.
    /// `partners` has the names of the other stage's samplers, and whether each compares.
    pub fn place(
        &mut self,
        texture: &Descriptor,
        own: &[Option<&Descriptor>],
        partners: &[(&str, bool)],
    ) -> Vec<(String, u32)> {
        let mut all = Vec::from_iter(own.iter().flatten().map(|it| (&*it.name, it.is_comparison)));
        all.extend(partners.iter().filter(|it| !own.iter().flatten().any(|own| own.name == it.0)));
        all.sort_by_key(|&(name, _)| self.rank(name));
        let place = |own: &Option<&Descriptor>| {
            // Loads can go through any sampler that does not compare.
            let first_if_plain = all.first().filter(|(_, compares)| !compares).map(|it| it.0);
            let sampler = own.map(|it| &*it.name).or(first_if_plain);
            let is_first = sampler == all.first().map(|it| it.0);
            let name = match sampler {
                _ if is_first && all.len() <= 1 => texture.name.clone(),
                Some(sampler) => format!("{}_{sampler}", texture.name),
                None => format!("{}_texels", texture.name),
            };
            (name, if is_first { texture.slot.binding } else { self.further(texture, sampler) })
        };
        own.iter().map(place).collect()
    }

    fn rank(&self, sampler: &str) -> Option<usize> {
        self.samplers.iter().position(|it| *it == sampler)
    }

    fn further(&mut self, texture: &Descriptor, sampler: Option<&str>) -> u32 {
        let Some(grid) = self.grid else {
            self.next = self.next.saturating_add(texture.count);
            return self.next - texture.count;
        };
        // The lowest sampler of all is always its texture's first, so its row is free for loads.
        let row = sampler.and_then(|it| self.rank(it)).unwrap_or(0) as u32;
        let before = self.textures.iter().take_while(|it| it.name != texture.name);
        grid + row * length(self.textures.iter().map(|it| it.count))
            + length(before.map(|it| it.count))
    }
}
