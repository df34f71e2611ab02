// Interpolation, dead reckoning and prediction, on a virtual clock. A tick is 50 ms, so others are drawn 100 ms late.

using System;
using System.Collections.Generic;
using System.Linq;

namespace Innkeep.Tests;

internal static class SceneTests
{
    private const string Hero = "{'e.1':{'kind':'hero','owner':'u.1','x':0,'y':0}}";
    private const string Other = "{'e.1':{'kind':'hero','x':0,'angle':3}}";

    public static void OthersGlideBetweenPatchesAndRunOnOnlyBriefly()
    {
        var bench = new Bench(Other);
        var scene = bench.Room.CreateScene();
        for (int ms = 10; ms <= 1000; ms += 10)
        {
            bench.Pass(10);
            if (ms % 50 == 0) bench.Patch($"{{'e.1':{{'x':{ms / 10}}}}}");
            scene.Update();
            Check.Near(scene.Find("e.1")!.X, Math.Max(0, (ms - 100) / 10), 1e-3);
        }
        Play(bench, scene, 200);
        Check.Near(scene.Find("e.1")!.X, 110, 1e-3);
        Play(bench, scene, 200);
        Check.Near(scene.Find("e.1")!.X, 100, 1e-3);
    }

    public static void AnAngleTakesTheShortWayAndATeleportJumps()
    {
        var bench = new Bench(Other);
        var scene = bench.Room.CreateScene(new SceneOptions { Angles = ["angle"], MaxExtrapolation = 0 });
        Play(bench, scene, 50);
        bench.Patch("{'e.1':{'angle':-3}}");
        Play(bench, scene, 50);
        bench.Patch("{'e.1':{'x':500,'teleports':1}}");
        Play(bench, scene, 25);
        Check.Near(Math.Cos(scene.Find("e.1")!["angle"].AsDouble()), -1, 1e-6);
        Play(bench, scene, 70);
        Check.Equal(scene.Find("e.1")!.X, 0);
        Play(bench, scene, 10);
        Check.Equal(scene.Find("e.1")!.X, 500);
    }

    public static void EntitiesComeAndGoAtTheDrawnTime()
    {
        var (bench, events) = (new Bench(Other), new List<string>());
        var scene = bench.Room.CreateScene();
        scene.Added += entity => events.Add($"+{entity.Id}");
        scene.Removed += entity => events.Add($"-{entity.Id}");
        Play(bench, scene, 50);
        bench.Patch("{'e.1':null,'e.2':{'kind':'hero'}}");
        Play(bench, scene, 95);
        Check.Equal(string.Concat(events), "+e.1");
        Play(bench, scene, 10);
        Check.Equal(string.Concat(events), "+e.1-e.1+e.2");
    }

    public static void AReckonedEntityFliesOnWithoutPatches()
    {
        var bench = new Bench("{'e.1':{'kind':'shot','x':0,'vx':10}}",
            "{'tick':0.05,'kinds':{'shot':{'velocity':{'x':'vx'}}}}");
        var scene = bench.Room.CreateScene();
        Play(bench, scene, 2100);
        Check.Near(scene.Find("e.1")!.X, 20, 1e-3);
        scene.Extrapolation = false;
        Play(bench, scene, 1000);
        Check.Equal(scene.Find("e.1")!.X, 0);
    }

    public static void PredictionLeadsTheServerAndIsCorrectedOnlyByAPush()
    {
        const int LagTicks = 3;
        var bench = new Bench(Hero);
        var scene = Steered(bench);
        long LastSeq() => bench.Sent.Last(sent => sent[0] == 0)[2].AsLong();
        void Run(int ticks, int push)
        {
            for (; ticks > 0; ticks--)
            {
                Play(bench, scene, 50);
                long ack = LastSeq() - LagTicks;
                if (ack > 0) bench.Patch($"{{'e.1':{{'x':{ack + push}}}}}", ack);
            }
        }
        Run(20, push: 0);
        Check.Equal(scene.Stats.Corrections, 0);
        Check.Equal(scene.Stats.PendingInputs, LagTicks);
        // It is drawn within its last step.
        Check.Near(scene.Me!.X, LastSeq() - 0.5, 0.501);
        Run(20, push: 7);
        Check.Equal(scene.Stats.Corrections, 1);
        Check.Near(scene.Stats.LastCorrection, 7, 1e-6);
        Check.Near(scene.Me.X, LastSeq() + 7 - 0.5, 0.501);
    }

    public static void AStalledLinkHoldsThePlayerStill()
    {
        var bench = new Bench(Hero);
        var scene = Steered(bench);
        Play(bench, scene, 1000);
        Check.Equal(scene.Stats.PendingInputs, 7);
    }

    private static Scene Steered(Bench bench) => bench.Room.CreateScene(new SceneOptions
    {
        Predict = new PredictOptions
        {
            Input = input => input["dx"] = 20,
            Step = (hero, input, dt) => hero["x"] = hero["x"].AsDouble() + (input["dx"].AsDouble() * dt),
        },
    });

    private static void Play(Bench bench, Scene scene, int ms)
    {
        for (; ms > 0; ms -= 5)
        {
            bench.Pass(5);
            scene.Update();
        }
    }
}
