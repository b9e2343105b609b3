// The request of a kernel that needs no constant but the modulus.

struct Request {
    ring: Ring,
    end: u32,
    padding: u32,
}
