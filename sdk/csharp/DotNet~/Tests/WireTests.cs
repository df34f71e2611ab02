// Values and the decoders, on bytes that the protocol's page gives, and on garbage.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Innkeep.Tests;

internal static class WireTests
{
    public static void ValuesSurviveMessagePackAndJson()
    {
        string[] values =
        [
            "null", "true", "0", "-32", "-33", "128", "65536", "-40000", "4294967296", "9007199254740992",
                "-9007199254740992", "0.5", "0.1", "1e300",
            "''", "'é😀\\n\\\\'", $"'{new string('x', 70_000)}'", "{'$bytes':'AQ=='}", "[null,[],{}]",
                $"[{string.Join(',', Enumerable.Range(0, 20))}]",
        ];
        foreach (string json in values)
        {
            Check.Equal(new PackReader(Bench.Pack(json), new Names()).Read(ValuePool.None), Check.Json(json));
            Check.Equal(Value.FromJson(Check.Json(json).ToString()), Check.Json(json));
        }
    }

    public static void AMapAgreesWithADictionary()
    {
        var (map, model, random) = (new ValueMap(), new Dictionary<string, Value>(), new Random(1));
        for (int step = 0; step < 5000; step++)
        {
            string key = $"k{random.Next(25)}";
            if (random.Next(2) == 0) Check.Equal(map.Remove(key), model.Remove(key));
            else map[key] = model[key] = step;
            Check.That(map.Count == model.Count && model.All(entry => map[entry.Key] == entry.Value));
        }
    }

    public static void WhatCannotBeSentIsRefused()
    {
        var (bench, cycle) = (new Bench(), new ValueMap());
        cycle["self"] = cycle;
        (Value Args, string Code)[] cases =
            [(double.NaN, "bad_request"), (new ValueMap { ["$bytes"] = 1 }, "bad_request"), (cycle, "too_large"),
                (new byte[1000], "too_large")];
        foreach (var (args, code) in cases)
        {
            var call = bench.Room.CallAsync("x", args);
            bench.Client.Poll();
            Check.Equal(Check.CodeOf(call), code);
        }
        Check.Throws<InnkeepException>(() => _ = (Value)long.MaxValue);
        Check.Equal(bench.Sent.Count, 0);
    }

    public static void CompactPatchesBuildOnEachOther()
    {
        var (reader, frame, at) = (new MessageReader(), Convert.FromHexString(Fuzzer.CompactPatches), 0);
        Check.Equal(reader.Read(frame, ref at)["patch"],
            Check.Json("{'entities':{'e.7':{'x':12.34,'y':5},'e.9':{'hp':3,'say':'hi'}}}"));
        Check.Equal<Value>(reader.Read(frame, ref at),
            Check.Json("{'ev':'patch','room':'r.2','time':4.85,'ack':41,'patch':{'entities':{'e.7':{'x':12.4,'y':4.99},'e.9':null}}}"));
    }

    public static void FalseCountsAndDeepNestingAreMalformed()
    {
        string[] frames = ["ddffffffff", "dfffffffff", "dbffffffff", "c6ffffffff", "9603c032c0c0c400",
            "96030100c0c0c406ffffffff0f00", $"930003{string.Concat(Enumerable.Repeat("91", 100_000))}"];
        foreach (string hex in frames)
        {
            int at = 0;
            Check.Throws<FormatException>(() => new MessageReader().Read(Convert.FromHexString(hex), ref at));
        }
        Check.Throws<FormatException>(() => Value.FromJson(new string('[', 100_000)));
    }

    public static void AWebSocketMessageMayComeInPiecesAroundAPing()
    {
        var (framing, frame, input) =
            (new WebSocketFraming(), new ByteBuffer(), new MemoryStream(Convert.FromHexString("020201028901ff800103")));
        Check.That(!framing.Read(input, frame) && framing.Read(input, frame));
        Check.Equal(Convert.ToHexString(frame.Span), "010203");
    }

    public static void MutatedInputGivesOnlyCleanErrors() => Fuzzer.Run(seed: 1, rounds: 3000);
}
