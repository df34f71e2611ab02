// An entity as it is to be drawn in this frame. It keeps its object for as long as it is drawn.

#nullable enable

namespace Innkeep
{
    public sealed class SceneEntity
    {
        internal SceneEntity(string id) => Id = id;

        public string Id { get; }
        /// <summary>As of the last update. Do not write to them, and clone what is to outlast the frame.</summary>
        public ValueMap Fields { get; } = new ValueMap();
        public string Kind => Fields["kind"].TextOrEmpty();
        public string? Owner => Fields["owner"].AsText();
        public float X => Fields["x"].AsFloat();
        public float Y => Fields["y"].AsFloat();
        public float Z => Fields["z"].AsFloat();
        /// <summary>For the game, such as the object that shows this entity.</summary>
        public object? UserData { get; set; }

        /// <summary>
        /// Tells its stays in the view apart. The predicted entity needs none: it cannot leave and come back.
        /// </summary>
        internal double? Since { get; set; }
        internal long Frame { get; set; }

        public Value this[string field] => Fields[field];
    }
}
