//! The list of kernels, and a request for any of them.

use super::Kernel;

/// What the list of kernels gives each of its members.
pub trait Listed: Into<Request> + Sized {
    /// The request, if it is for this kernel.
    fn within(request: &Request) -> Option<&Self>;
}

macro_rules! kernels {
    ($($name:ident),+) => {
        /// One piece of work for a kernel.
        #[derive(Debug)]
        pub enum Request {
            $($name(super::$name)),+
        }

        /// Requests of one shape can share dispatches. Moduli and exact lengths are each request's own data.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Shape {
            $($name(<super::$name as Kernel>::Shape)),+
        }

        impl Request {
            pub fn shape(&self) -> Shape {
                match self {
                    $(Self::$name(request) => Shape::$name(request.shape())),+
                }
            }
        }

        $(
            impl From<super::$name> for Request {
                fn from(request: super::$name) -> Self {
                    Self::$name(request)
                }
            }

            impl Listed for super::$name {
                fn within(request: &Request) -> Option<&Self> {
                    if let Request::$name(request) = request { Some(request) } else { None }
                }
            }
        )+

        /// Evaluates an expression on what a [`Request`] holds, whatever its kernel.
        macro_rules! with_kernel {
            ($request:expr, $inner:ident => $body:expr) => {
                match $request {
                    $($crate::kernel::Request::$name($inner) => $body),+
                }
            };
        }
        pub(crate) use with_kernel;
    };
}

kernels!(
    MatrixProduct,
    Lu,
    Solve,
    Hessenberg,
    SparseLu,
    SparseStack,
    Convolve,
    Shift,
    Newton,
    SubsetTransform,
    Grundy,
    Grid
);

/// What any request costs by the model, beside its kernel's work.
const OVERHEAD_NANOSECONDS: f64 = 100.0;

/// These pass on to the methods of [`Kernel`], which describes them.
impl Request {
    pub fn nanoseconds(&self) -> f64 {
        OVERHEAD_NANOSECONDS + with_kernel!(self, request => request.nanoseconds())
    }

    /// An index into [`UNITS`](super::UNITS), and how many of those it gets done.
    pub fn amount(&self) -> (usize, f64) {
        fn of_kernel<K: Kernel>(request: &K) -> (usize, f64) {
            (K::UNIT as usize, request.amount())
        }
        with_kernel!(self, request => of_kernel(request))
    }

    pub fn array_bytes(&self) -> usize {
        with_kernel!(self, request => request.array_bytes())
    }

    pub fn working_bytes(&self) -> f64 {
        with_kernel!(self, request => request.working_bytes())
    }

    #[cfg(test)]
    pub fn unfilled_response(&self, evidence: bool) -> super::Response {
        use super::Output;
        with_kernel!(self, request => request.unfilled_output(evidence).into_response())
    }

    pub fn is_light(&self) -> bool {
        with_kernel!(self, request => request.is_light())
    }

    pub fn has_free_choices(&self) -> bool {
        with_kernel!(self, request => request.has_free_choices())
    }

    pub fn fewest_for_gpu(&self) -> usize {
        fn of_kernel<K: Kernel>(_: &K) -> usize {
            K::FEWEST_FOR_GPU
        }
        with_kernel!(self, request => of_kernel(request))
    }

    /// Whether a group of `count` requests like this is enough parallel work for a GPU.
    pub fn suits_gpu(&self, count: usize) -> bool {
        count >= self.fewest_for_gpu() && with_kernel!(self, request => request.is_parallel_enough_for_gpu())
    }
}
