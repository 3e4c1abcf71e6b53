// rustc -g -O -Cpanic=abort --crate-type=lib --emit=llvm-ir --remap-path-prefix "$PWD=." arguments.rs
pub struct Pair { a: u8, b: u32 }
pub enum Shape { Dot, Line(u8), Square(u32) }

#[no_mangle] pub fn option(x: &Option<i32>) -> i32 { x.unwrap_or(-1) }
#[no_mangle] pub fn option_by_value(x: Option<i32>) -> i32 { x.unwrap_or(-1) }
#[no_mangle] pub fn take(x: &mut Option<i32>) { *x = None }
#[no_mangle] pub fn niche(x: Option<&u8>) -> i32 { x.map_or(-1, |p| *p as i32) }
#[no_mangle] pub fn result(x: &Result<u64, &u8>) -> u64 { match x { Ok(n) => *n, Err(p) => **p as u64 } }
#[no_mangle] pub fn pair(p: Pair) -> u32 { p.a as u32 * 1000 + p.b }
#[no_mangle] pub fn bytes(a: [i8; 4]) -> i32 { a[0] as i32 + a[3] as i32 }
#[no_mangle] pub fn second(s: &[Shape; 2]) -> u32 {
    match s[1] { Shape::Dot => 0, Shape::Line(n) => n as u32, Shape::Square(n) => n * n }
}
