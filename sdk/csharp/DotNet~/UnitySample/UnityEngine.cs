// Stand-ins with the signatures of the Unity members that the sample uses. They are compiled, and never run.

using System;

namespace UnityEngine
{
    public class Object
    {
        public static void Destroy(Object target) { }
    }

    public class MonoBehaviour : Object { }

    public sealed class SerializeField : Attribute { }

    public enum PrimitiveType { Sphere }

    public sealed class GameObject : Object
    {
        public Transform transform => null;
        public static GameObject CreatePrimitive(PrimitiveType type) => null;
    }

    public class Transform : Object
    {
        public Vector3 position { get; set; }
        public Vector3 localScale { get; set; }
    }

    public struct Vector3
    {
        public Vector3(float x, float y, float z) { }
        public static Vector3 one => default;
        public static Vector3 operator /(Vector3 vector, float divisor) => default;
    }

    public static class Input
    {
        public static float GetAxisRaw(string axisName) => 0;
    }

    public static class Debug
    {
        public static void LogException(Exception exception) { }
    }
}
