// Plays the server's tag example with spheres. Put it on an empty object, with the camera at (0, 0, -10).

using System;
using UnityEngine;

namespace Innkeep.Samples
{
    public sealed class TagPlayer : MonoBehaviour
    {
        private const float UnitsPerMeter = 60;

        [SerializeField] private string url = "http://127.0.0.1:8080";

        private Client client;
        private Room room;
        private Scene scene;

        private async void Start()
        {
            client = new Client(new ClientOptions { Url = url, Zone = "tag", Log = Debug.LogException });
            await client.ConnectAsync();
            room = await client.JoinTypeAsync("tag");
            scene = room.CreateScene(new SceneOptions
            {
                Predict = new PredictOptions { Kind = "runner", Input = Steer, Step = Run },
            });
            scene.Added += runner => runner.UserData = GameObject.CreatePrimitive(PrimitiveType.Sphere);
            scene.Removed += runner => Destroy((GameObject)runner.UserData);
        }

        private void Update()
        {
            client?.Poll();
            if (scene == null) return;
            scene.Update();
            var arena = room.Vars["arena"];
            foreach (var runner in scene.Entities)
            {
                var sphere = ((GameObject)runner.UserData).transform;
                float x = runner.X - arena["width"].AsFloat() / 2;
                float y = arena["height"].AsFloat() / 2 - runner.Y;
                sphere.position = new Vector3(x, y, 0) / UnitsPerMeter;
                sphere.localScale = Vector3.one / (room.Vars["it"] == runner.Owner ? 1.2f : 1.7f);
            }
        }

        private void OnDestroy() => client?.Dispose();

        private static void Steer(ValueMap input)
        {
            input["dx"] = Input.GetAxisRaw("Horizontal");
            input["dy"] = -Input.GetAxisRaw("Vertical");
        }

        // The same step as `on_input` takes in extensions/tag.lua.
        private void Run(ValueMap runner, ValueMap input, double dt)
        {
            var arena = room.Vars["arena"];
            double dx = input["dx"].AsDouble(), dy = input["dy"].AsDouble(), radius = arena["radius"].AsDouble();
            double speed = arena[runner["owner"] == room.Vars["it"] ? "it_speed" : "speed"].AsDouble();
            double stride = speed * dt / Math.Max(1, Math.Sqrt(dx * dx + dy * dy));
            runner["x"] = Math.Clamp(runner["x"].AsDouble() + dx * stride, radius, arena["width"].AsDouble() - radius);
            runner["y"] = Math.Clamp(runner["y"].AsDouble() + dy * stride, radius, arena["height"].AsDouble() - radius);
        }
    }
}
