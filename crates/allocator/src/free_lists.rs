//! Size classes, and a list of free blocks for each.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

/// What the system's allocator gives anyway.
const ALIGNMENT: usize = 2 * size_of::<usize>();
const LARGEST: usize = 128 << 10;
const CLASSES: usize = SizeClass::of_size(LARGEST).0 + 1;
/// How much one list keeps. With 48 classes, that is at most 12 MB for each call that runs at once.
const BYTES_PER_LIST: usize = 256 << 10;

/// Sizes go up in steps of 16 to 128, and then in four steps to each doubling, so at most a fifth is wasted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SizeClass(usize);

const SIZES: [u32; CLASSES] = {
    let (mut sizes, mut class) = ([0; CLASSES], 0);
    while class < CLASSES {
        let size = if class < 8 { (class + 1) << 4 } else { (class % 4 + 5) << (class / 4 + 3) };
        sizes[class] = size as u32;
        class += 1;
    }
    sizes
};

impl SizeClass {
    #[inline]
    pub fn of(layout: Layout) -> Option<SizeClass> {
        let fits = layout.size().wrapping_sub(1) < LARGEST && layout.align() <= ALIGNMENT;
        fits.then(|| SizeClass::of_size(layout.size()))
    }

    #[inline]
    const fn of_size(size: usize) -> SizeClass {
        let step = ((size - 1) | 64).ilog2() as usize - 2;
        SizeClass((step - 4) * 4 + ((size - 1) >> step))
    }

    #[inline]
    pub fn layout(self) -> Layout {
        // SAFETY: the alignment is a power of two, and the size is small.
        unsafe { Layout::from_size_align_unchecked(SIZES[self.0] as usize, ALIGNMENT) }
    }
}

pub struct FreeLists([List; CLASSES]);

/// Each block begins with the address of the next.
#[derive(Clone, Copy)]
struct List {
    first: *mut u8,
    /// How many more blocks it takes.
    room: usize,
}

// SAFETY: the lists own their blocks, which any thread may free.
unsafe impl Send for FreeLists {}

impl Default for FreeLists {
    fn default() -> FreeLists {
        FreeLists(
            SIZES.map(|size| List { first: ptr::null_mut(), room: BYTES_PER_LIST / size as usize }),
        )
    }
}

impl FreeLists {
    #[inline]
    pub fn pop(&mut self, class: SizeClass) -> Option<*mut u8> {
        let list = self.0.get_mut(class.0).filter(|list| !list.first.is_null())?;
        let block = list.first;
        // SAFETY: `push` wrote an address there.
        *list = List { first: unsafe { block.cast::<*mut u8>().read() }, room: list.room + 1 };
        Some(block)
    }

    /// Keeps the block, if there is room. The system must have allocated it with the class's layout, and it must
    /// have no other owner.
    #[inline]
    pub unsafe fn push(&mut self, block: *mut u8, class: SizeClass) -> bool {
        let Some(list) = self.0.get_mut(class.0).filter(|list| list.room > 0) else { return false };
        // SAFETY: every class has the size and alignment for an address.
        unsafe { block.cast::<*mut u8>().write(list.first) };
        *list = List { first: block, room: list.room - 1 };
        true
    }
}

impl Drop for FreeLists {
    fn drop(&mut self) {
        for class in (0..CLASSES).map(SizeClass) {
            while let Some(block) = self.pop(class) {
                // SAFETY: that is what `push` asks of a block.
                unsafe { System.dealloc(block, class.layout()) };
            }
        }
    }
}

#[test]
fn every_size_gets_the_smallest_class_that_holds_it() {
    assert_eq!((CLASSES, SIZES[CLASSES - 1] as usize), (48, LARGEST));
    for size in 1..=LARGEST {
        assert_eq!(SizeClass::of_size(size).0, SIZES.partition_point(|&it| (it as usize) < size));
    }
}
