//! The operands of naga's expressions.

use naga::{Expression, Handle, ImageQuery, SampleLevel};

/// The operands, in order. `None` for an expression that has none, or that our SPIR-V does not lead to.
pub fn operands(expression: &mut Expression) -> Option<Vec<&mut Handle<Expression>>> {
    Some(match expression {
        Expression::Compose { components, .. } => components.iter_mut().collect(),
        Expression::AccessIndex { base: only, .. }
        | Expression::Splat { value: only, .. }
        | Expression::Swizzle { vector: only, .. }
        | Expression::Load { pointer: only }
        | Expression::Unary { expr: only, .. }
        | Expression::Derivative { expr: only, .. }
        | Expression::Relational { argument: only, .. }
        | Expression::As { expr: only, .. }
        | Expression::Bitcast { expr: only, .. }
        | Expression::ArrayLength(only) => vec![only],
        Expression::Access { base, index } => vec![base, index],
        Expression::Binary { left, right, .. } => vec![left, right],
        Expression::Select { condition, accept, reject } => vec![condition, accept, reject],
        Expression::Math { arg, arg1, arg2, arg3, .. } => {
            [arg].into_iter().chain(arg1).chain(arg2).chain(arg3).collect()
        }
        Expression::ImageQuery { image, query: ImageQuery::Size { level } } => {
            [image].into_iter().chain(level).collect()
        }
        Expression::ImageQuery { image, .. } => vec![image],
        Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
            [image, coordinate].into_iter().chain(array_index).chain(sample).chain(level).collect()
        }
        Expression::ImageSample {
            image,
            sampler,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            ..
        } => {
            let level = match level {
                SampleLevel::Auto | SampleLevel::Zero => Vec::new(),
                SampleLevel::Exact(level) | SampleLevel::Bias(level) => vec![level],
                SampleLevel::Gradient { x, y } => vec![x, y],
            };
            let optional = [array_index, offset, depth_ref].into_iter().flatten();
            [image, sampler, coordinate].into_iter().chain(optional).chain(level).collect()
        }
        _ => return None,
    })
}
