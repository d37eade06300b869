//! The few calls of Embree 4 that the benchmark makes, in a library that is loaded at run time.
#![expect(unsafe_code, reason = "Embree has a C interface")]

use std::ffi::{OsStr, c_void};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use apexray::accel::Query;
use apexray::geometry::{Instance, Mesh};
use apexray::glam::Vec3;
use apexray::math::Ray;
use libloading::Library;

type Handle = *mut c_void;
type Cast = unsafe extern "C" fn(Handle, Handle, Handle);
type CastPacket = unsafe extern "C" fn(*const i32, Handle, Handle, Handle);

// From rtcore_common.h, rtcore_buffer.h and rtcore_geometry.h.
const TRIANGLES: u32 = 0;
const INSTANCE: u32 = 121;
const INSTANCE_ARRAY: u32 = 122;
const INDICES: u32 = 0;
const VERTICES: u32 = 1;
const TRANSFORMS: u32 = 23;
const UINT: u32 = 0x5001;
const UINT3: u32 = 0x5003;
const FLOAT3: u32 = 0x9003;
const COLUMNS_3X4: u32 = 0x9234;
const COHERENT: u32 = 1 << 16;

/// Calls a function of the library by name.
macro_rules! call {
    ($embree:expr, $name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {{
        let function = $embree.symbol::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name));
        // SAFETY: each use states the signature in Embree's headers, and passes live handles.
        unsafe { function($($argument),*) }
    }};
}

pub struct Embree {
    /// Never unloaded, since its worker threads outlive every call.
    library: ManuallyDrop<Library>,
    device: Handle,
}

#[derive(Clone, Copy, Debug)]
pub enum Quality {
    Low,
    Medium,
    High,
}

/// How rays are handed over.
#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub width: usize,
    pub coherent: bool,
}

/// Meshes that are placed once, joined in world space as suits Embree best, and the other instances.
pub struct Content<'a> {
    pub joined: Mesh,
    pub meshes: Vec<&'a Mesh>,
    pub instances: Vec<Instance>,
}

pub struct Scene<'a> {
    embree: &'a Embree,
    top: Handle,
    parts: Vec<Handle>,
}

/// `RTCRayHit`, `RTCRayHit8` or `RTCRayHit16`, with room to spare.
#[repr(C, align(64))]
struct Packet<const N: usize>([[f32; N]; 32]);

/// `RTCIntersectArguments` or `RTCOccludedArguments`, likewise.
#[repr(C)]
struct Arguments {
    flags: u32,
    features: u32,
    nulls: [usize; 4],
}

impl Embree {
    pub fn load(path: &OsStr) -> Result<Self, libloading::Error> {
        // SAFETY: Embree's initialisers ask nothing of their caller.
        let mut embree =
            Self { library: ManuallyDrop::new(unsafe { Library::new(path)? }), device: null_mut() };
        embree.device = call!(embree, rtcNewDevice(null_mut() => Handle) -> Handle);
        Ok(embree)
    }

    fn symbol<T: Copy>(&self, name: &str) -> T {
        // SAFETY: `T` is the function's type, and no copy outlives `self`.
        *unsafe { self.library.get(name) }.expect("the library is Embree 4.3 or later")
    }

    /// An instance array builds faster, and single instances trace faster.
    pub fn build(&self, content: &Content, quality: Quality, as_array: bool) -> Scene<'_> {
        let new_scene = || {
            let scene = call!(self, rtcNewScene(self.device => Handle) -> Handle);
            call!(self, rtcSetSceneBuildQuality(scene => Handle, quality as u32 => u32));
            scene
        };
        let add_mesh = |scene: Handle, mesh: &Mesh| {
            self.attach(scene, TRIANGLES, |geometry| {
                call!(self, rtcSetGeometryBuildQuality(geometry => Handle, quality as u32 => u32));
                self.fill(geometry, VERTICES, FLOAT3, mesh.positions());
                self.fill(geometry, INDICES, UINT3, mesh.triangles());
            });
        };
        let part = |mesh: &&Mesh| {
            let scene = new_scene();
            add_mesh(scene, mesh);
            call!(self, rtcCommitScene(scene => Handle));
            scene
        };
        let (top, parts): (_, Vec<_>) = (new_scene(), content.meshes.iter().map(part).collect());
        if !content.joined.triangles().is_empty() {
            add_mesh(top, &content.joined);
        }
        let instances = content.instances.iter();
        if as_array && !parts.is_empty() {
            self.attach(top, INSTANCE_ARRAY, |geometry| {
                call!(self, rtcSetGeometryInstancedScenes(geometry => Handle, parts.as_ptr() => *const Handle, parts.len() => usize));
                let (ids, transforms): (Vec<_>, Vec<_>) =
                    instances.map(|it| (it.mesh, it.world_from_object.to_cols_array())).unzip();
                self.fill(geometry, INDICES, UINT, &ids);
                self.fill(geometry, TRANSFORMS, COLUMNS_3X4, &transforms);
            });
        } else {
            for instance in instances {
                let (part, columns) =
                    (parts[instance.mesh as usize], instance.world_from_object.to_cols_array());
                self.attach(top, INSTANCE, |geometry| {
                    call!(self, rtcSetGeometryInstancedScene(geometry => Handle, part => Handle));
                    call!(self, rtcSetGeometryTransform(geometry => Handle, 0 => u32, COLUMNS_3X4 => u32, columns.as_ptr() => *const f32));
                });
            }
        }
        call!(self, rtcCommitScene(top => Handle));
        Scene { embree: self, top, parts }
    }

    fn attach(&self, scene: Handle, kind: u32, describe: impl FnOnce(Handle)) {
        let geometry = call!(self, rtcNewGeometry(self.device => Handle, kind => u32) -> Handle);
        describe(geometry);
        call!(self, rtcCommitGeometry(geometry => Handle));
        call!(self, rtcAttachGeometry(scene => Handle, geometry => Handle) -> u32);
        call!(self, rtcReleaseGeometry(geometry => Handle));
    }

    fn fill<T: Copy>(&self, geometry: Handle, kind: u32, format: u32, items: &[T]) {
        let (stride, count) = (size_of::<T>(), items.len());
        let buffer = call!(self, rtcSetNewGeometryBuffer(geometry => Handle, kind => u32, 0 => u32, format => u32, stride => usize, count => usize) -> *mut T);
        assert!(!buffer.is_null(), "Embree refused a buffer");
        // SAFETY: Embree has just allocated `count` items of this stride.
        unsafe { buffer.copy_from_nonoverlapping(items.as_ptr(), count) }
    }
}

impl Scene<'_> {
    /// Writes each ray's `tfar`: the distance of a hit, or for a blocked shadow ray minus infinity.
    /// There must be a multiple of 16 rays.
    pub fn trace(&self, query: Query, mode: Mode, rays: &[Ray], ends: &mut [f32]) {
        match mode.width {
            1 => self.trace_by::<1>(query, mode, rays, ends),
            8 => self.trace_by::<8>(query, mode, rays, ends),
            _ => self.trace_by::<16>(query, mode, rays, ends),
        }
    }

    fn trace_by<const N: usize>(&self, query: Query, mode: Mode, rays: &[Ray], ends: &mut [f32]) {
        #[repr(align(64))]
        struct Valid([i32; 16]);
        const T_FAR: usize = 8;
        let name = format!("rtc{}{N}", if query == Query::Any { "Occluded" } else { "Intersect" });
        let (single, packed) =
            (self.embree.symbol::<Cast>(&name), self.embree.symbol::<CastPacket>(&name));
        let flags = if mode.coherent { COHERENT } else { 0 };
        let mut arguments = Arguments { flags, features: u32::MAX, nulls: [0; 4] };
        let (valid, mut packet) = (Valid([-1; 16]), Packet([[0.0; N]; 32]));
        for (rays, ends) in rays.as_chunks::<N>().0.iter().zip(ends.as_chunks_mut::<N>().0) {
            for (lane, &Ray { origin, t_min, direction, t_max }) in rays.iter().enumerate() {
                let (Vec3 { x, y, z }, every_mask) = (direction, f32::from_bits(u32::MAX));
                let fields = [origin.x, origin.y, origin.z, t_min, x, y, z, 0.0, t_max, every_mask];
                packet.0.iter_mut().zip(fields).for_each(|(row, field)| row[lane] = field);
            }
            let (data, arguments) = ((&raw mut packet).cast(), (&raw mut arguments).cast());
            // SAFETY: the function is that for `N` rays, whose layout and alignment these have.
            unsafe {
                match N {
                    1 => single(self.top, data, arguments),
                    _ => packed(valid.0.as_ptr(), self.top, data, arguments),
                }
            }
            *ends = packet.0[T_FAR];
        }
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        for &scene in self.parts.iter().chain([&self.top]) {
            call!(self.embree, rtcReleaseScene(scene => Handle));
        }
    }
}
