//! The two formats of effects, and their expressions.

use ferrofx_d3d::effect::expression::{Component, Expression, Instruction, Literals, Operand};
use proptest::prelude::*;

use super::{Dice, config, dice};

fn expression(dice: &mut Dice, has_doubles: bool) -> Expression {
    let slot = |dice: &mut Dice| Component { table: dice.pick(), offset: dice.word() };
    let operand = |dice: &mut Dice| Operand { slot: slot(dice), index: dice.maybe(slot) };
    let version = Expression::version(if has_doubles { 2 } else { 4 }, 0);
    Expression {
        inputs: super::sm1::constant_table(dice, version),
        literals: match has_doubles {
            true => Literals::Doubles(dice.some(|dice| dice.word().into())),
            false => Literals::Words(dice.some(Dice::word)),
        },
        instructions: dice.some(|dice| Instruction {
            operation: dice.pick(),
            lanes: 1 + dice.below(4) as u16,
            first_is_scalar: dice.flip(),
            sources: dice.some(operand),
            destination: operand(dice),
        }),
    }
}

fn code(dice: &mut Dice) -> Vec<u8> {
    dice.some(|dice| dice.word() as u8)
}

mod fx2 {
    use ferrofx_d3d::effect::fx2::*;
    use ferrofx_d3d::sm1::constant_table::{Base, Class};

    use super::{Dice, code, expression};

    fn ty(dice: &mut Dice, base: Base, class: Class) -> Type {
        let is_numeric = !matches!(class, Class::Object | Class::Struct);
        let size = [(); 2].map(|()| if is_numeric { 1 + dice.below(3) } else { 0 });
        let mut members = Vec::new();
        if class == Class::Struct {
            members = dice.some(|dice| ty(dice, Base::Int, Class::Vector));
        }
        let (name, semantic) = (dice.maybe(Dice::name), dice.maybe(Dice::name));
        Type { base, class, name, semantic, elements: dice.below(3), size, members }
    }

    fn numbers(dice: &mut Dice) -> Variable {
        let class = [Class::Scalar, Class::ColumnMatrix, Class::Struct][dice.below(3) as usize];
        let ty = ty(dice, Base::Float, class);
        Variable { value: Value::Numbers(dice.many(ty.components(), Dice::word)), ty }
    }

    fn variable(dice: &mut Dice) -> Variable {
        let base = [Base::Float, Base::String, Base::PixelShader, Base::Sampler2D];
        let base = base[dice.below(4) as usize];
        let ty = ty(dice, base, Class::Object);
        let value = match base {
            Base::Float => return numbers(dice),
            Base::Sampler2D => Value::Samplers(dice.many(ty.components(), |dice| dice.some(state))),
            _ => Value::Objects(dice.many(ty.components(), code)),
        };
        Variable { ty, value }
    }

    fn state(dice: &mut Dice) -> State {
        let source = dice.maybe(|dice| match dice.below(4) {
            0 => Source::Shader(code(dice)),
            1 => Source::Expression(expression(dice, true)),
            2 => Source::Parameter(dice.name()),
            _ => Source::Element(dice.name(), expression(dice, true)),
        });
        let mut variable = numbers(dice);
        if let Some(Source::Shader(_)) = source {
            variable.ty = ty(dice, Base::VertexShader, Class::Object);
            variable.value = Value::Objects(vec![Vec::new(); variable.ty.components() as usize]);
        }
        State { id: dice.below(100), index: dice.word(), variable, source }
    }

    pub fn effect(dice: &mut Dice) -> Effect {
        let notes = |dice: &mut Dice| Vec::from_iter(dice.maybe(numbers));
        let pass = |dice: &mut Dice| Pass {
            name: dice.name(),
            annotations: notes(dice),
            states: dice.some(state),
        };
        Effect {
            techniques: Vec::from_iter(dice.maybe(|dice| Technique {
                name: dice.name(),
                annotations: notes(dice),
                passes: dice.some(pass),
            })),
            parameters: dice.some(|dice| Parameter {
                variable: variable(dice),
                is_shared: dice.flip(),
                annotations: notes(dice),
            }),
        }
    }
}

mod fx4 {
    use ferrofx_d3d::effect::fx4::*;

    use super::{Dice, code, expression};

    fn ty(dice: &mut Dice, class: Class) -> Type {
        let (name, elements, packed_bytes) = (dice.name(), dice.below(3), 4 + 4 * dice.below(4));
        Type { name, elements, bytes: dice.word(), stride: dice.word(), packed_bytes, class }
    }

    fn numeric(dice: &mut Dice) -> Type {
        let [rows, columns] = [(); 2].map(|()| 1 + dice.below(4) as u8);
        let (shape, scalar, is_column_major) = (dice.pick(), dice.pick(), dice.flip());
        ty(dice, Class::Numeric { shape, scalar, rows, columns, is_column_major })
    }

    fn variable(dice: &mut Dice, ty: Type, value: Value) -> Variable {
        let (name, annotations) = (dice.name(), Vec::new());
        Variable { name, ty, semantic: None, offset: 0, is_fixed: false, value, annotations }
    }

    fn numbers(dice: &mut Dice) -> Variable {
        let mut ty = numeric(dice);
        if dice.flip() {
            let members = dice.some(|dice| Member {
                name: dice.name(),
                semantic: dice.maybe(Dice::name),
                offset: dice.word(),
                ty: numeric(dice),
            });
            ty.class = Class::Struct { members, base: None, interfaces: Vec::new() };
        }
        let value = Value::Numbers(dice.many(ty.packed_bytes / 4, Dice::word));
        variable(dice, ty, value)
    }

    fn notes(dice: &mut Dice) -> Vec<Variable> {
        Vec::from_iter(dice.maybe(numbers))
    }

    fn shader(dice: &mut Dice) -> Shader {
        Shader { code: code(dice), ..Shader::default() }
    }

    fn object(dice: &mut Dice) -> Variable {
        let object: Object = dice.pick();
        let ty = ty(dice, Class::Object(object));
        let count = ty.elements.max(1);
        let value = match object {
            Object::String => {
                Value::Strings(dice.many(count, |it| Some(it.name().bytes().collect())))
            }
            _ if object.has_states() => Value::Blocks(dice.many(count, |dice| dice.some(state))),
            _ if object.shader_form().is_some() => Value::Shaders(dice.many(count, shader)),
            _ => Value::None,
        };
        let (semantic, annotations) = (dice.maybe(Dice::name), notes(dice));
        Variable { semantic, annotations, ..variable(dice, ty, value) }
    }

    fn state(dice: &mut Dice) -> State {
        let source = match dice.below(7) {
            0 => Source::Constant(dice.some(|dice| (dice.pick(), dice.word()))),
            1 => Source::Variable(dice.name()),
            2 => Source::ConstantIndex(dice.name(), dice.word()),
            3 => Source::VariableIndex(dice.name(), dice.name()),
            4 => Source::ExpressionIndex(dice.name(), expression(dice, false)),
            5 => Source::Expression(expression(dice, false)),
            _ => Source::Shader(shader(dice), ShaderForm::OneStream),
        };
        State { id: dice.below(40), index: dice.word(), source }
    }

    fn buffer(dice: &mut Dice) -> Buffer {
        Buffer {
            name: dice.name(),
            bytes: dice.word(),
            is_texture_buffer: dice.flip(),
            is_single: dice.flip(),
            register: dice.maybe(|dice| dice.below(14)),
            annotations: notes(dice),
            variables: dice.some(|dice| {
                let (semantic, offset) = (dice.maybe(Dice::name), dice.word());
                Variable { semantic, offset, is_fixed: dice.flip(), ..numbers(dice) }
            }),
        }
    }

    pub fn effect(dice: &mut Dice) -> Effect {
        let pass = |dice: &mut Dice| Pass {
            name: dice.maybe(Dice::name),
            annotations: notes(dice),
            states: dice.some(state),
        };
        let local = Section { objects: dice.some(object), buffers: dice.some(buffer) };
        let techniques = dice.some(|dice| Technique {
            name: dice.maybe(Dice::name),
            annotations: notes(dice),
            passes: dice.some(pass),
        });
        let (shared, groups) = (Section::default(), vec![Group { techniques, ..Group::default() }]);
        Effect { version: dice.pick(), local, shared, interfaces: Vec::new(), groups }
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn effects_of_direct3d_9(words in dice()) {
        let effect = fx2::effect(&mut Dice(words.into_iter()));
        prop_assert_eq!(ferrofx_d3d::effect::fx2::Effect::read(&effect.write().unwrap()), Ok(effect));
    }

    #[test]
    fn later_effects(words in dice()) {
        let effect = fx4::effect(&mut Dice(words.into_iter()));
        prop_assert_eq!(ferrofx_d3d::effect::fx4::Effect::read(&effect.write()), Ok(effect));
    }
}
