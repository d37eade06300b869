use glam::{Vec2, Vec3};

use super::objects;

/// An optional reference to a texture.
pub type Slot = Option<Box<TextureInfo>>;

objects! {
    Material {
        name: String,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Slot,
        emissive_texture: Slot,
        emissive_factor: Vec3,
        alpha_mode: String,
        alpha_cutoff: f32 = 0.5,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    MetallicRoughness {
        base_color_factor: [f32; 4] = [1.0; 4],
        base_color_texture: Slot,
        metallic_factor: f32 = 1.0,
        roughness_factor: f32 = 1.0,
        metallic_roughness_texture: Slot,
    }
    MaterialExtensions {
        anisotropy["KHR_materials_anisotropy"]: Anisotropy,
        clearcoat["KHR_materials_clearcoat"]: Clearcoat,
        emission["KHR_materials_emissive_strength"]: EmissiveStrength,
        ior["KHR_materials_ior"]: Ior,
        iridescence["KHR_materials_iridescence"]: Iridescence,
        sheen["KHR_materials_sheen"]: Sheen,
        specular["KHR_materials_specular"]: Specular,
        specular_glossiness["KHR_materials_pbrSpecularGlossiness"]: Option<SpecularGlossiness>,
        transmission["KHR_materials_transmission"]: Transmission,
        unlit["KHR_materials_unlit"]: Option<Unlit>,
        volume["KHR_materials_volume"]: Volume,
    }
    Anisotropy { anisotropy_strength: f32, anisotropy_rotation: f32, anisotropy_texture: Slot }
    Clearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: Slot,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Slot,
        clearcoat_normal_texture: Slot,
    }
    EmissiveStrength { emissive_strength: f32 = 1.0 }
    Ior { ior: f32 = 1.5 }
    Iridescence {
        iridescence_factor: f32,
        iridescence_texture: Slot,
        iridescence_ior: f32 = 1.3,
        iridescence_thickness_minimum: f32 = 100.0,
        iridescence_thickness_maximum: f32 = 400.0,
        iridescence_thickness_texture: Slot,
    }
    Sheen {
        sheen_color_factor: Vec3,
        sheen_color_texture: Slot,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: Slot,
    }
    Specular {
        specular_factor: f32 = 1.0,
        specular_texture: Slot,
        specular_color_factor: Vec3 = Vec3::ONE,
        specular_color_texture: Slot,
    }
    SpecularGlossiness {
        diffuse_factor: [f32; 4] = [1.0; 4],
        diffuse_texture: Slot,
        specular_factor: Vec3 = Vec3::ONE,
        glossiness_factor: f32 = 1.0,
        specular_glossiness_texture: Slot,
    }
    Transmission { transmission_factor: f32, transmission_texture: Slot }
    Unlit {}
    Volume {
        thickness_factor: f32,
        attenuation_distance: Option<f32>,
        attenuation_color: Vec3 = Vec3::ONE,
    }

    TextureInfo { index: Option<usize>, tex_coord: u8, scale: f32 = 1.0, extensions: InfoExtensions }
    InfoExtensions { transform["KHR_texture_transform"]: TextureTransform }
    TextureTransform { offset: Vec2, rotation: f32, scale: Vec2 = Vec2::ONE, tex_coord: Option<u8> }
    Texture { source: Option<usize>, sampler: Option<usize>, extensions: TextureExtensions }
    TextureExtensions {
        webp["EXT_texture_webp"]: TextureSource,
        basisu["KHR_texture_basisu"]: TextureSource,
    }
    TextureSource { source: Option<usize> }
    Sampler { mag_filter: Option<u32>, wrap_s: Option<u32>, wrap_t: Option<u32> }
    Image { uri: Option<String>, buffer_view: Option<usize> }
}
