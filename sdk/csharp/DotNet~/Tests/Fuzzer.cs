// Feeds each decoder mutations of good input. It must read them or refuse them cleanly, in bounded time and memory.

using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading.Tasks;

namespace Innkeep.Tests;

internal static class Fuzzer
{
    public const string CompactPatches = "990302cd12c0c0c0c40e0103142607a4130a0103060b0906a26870a3736179a26869"
        + "9603c03229c0c40a01031424070c01010009";

    private const int BytesPerRun = 512 * 1024;
    private const int BytesPerInputByte = 1024;
    private const int StuckMs = 120_000;

    private static readonly byte[] Telling =
        Convert.FromHexString("00017e7f80818f909fa0bfc0c1c4c6cacbcfd3dbdcdddedfff");

    private static readonly byte[][] Frames =
    [
        Convert.FromHexString(CompactPatches.Replace("990302", "990301")),
        [0xc1, .. Bench.Pack("[4,1,'voice',7,true,{'$bytes':'AQID'},2]")],
        [0xc1, .. Bench.Pack("[5,9]")],
        Bench.Pack("[1,'r.1',50,{'vars':{'a':[1.5,-300,0.1]},'users':{'u.2':{'name':'B'}},'entities':{'e.1':{'x':2,'y':1},'e.2':{'vx':3,'owner':'u.1'},'e.3':null}},1]"),
        Bench.Pack("[2,'r.1','hello',{'to':['all']},'u.2']"),
        Bench.Pack("[0,2,{'time':1,'received':1}]"),
        Bench.Pack("{'ev':'joined','room':'r.1','time':3,'view':{'entities':{'e.1':{'x':1}}},'history':[{'text':'a'}]}"),
        Bench.Pack("{'ev':'rules','room':'r.1','rules':{'tick':1,'kinds':{'shot':{'precision':{'x':1},'velocity':{'x':'vx'}}}}}"),
        Bench.Pack("{'ev':'invitation','invitation':'i.1','party':true,'seconds':60}"),
        Bench.Pack("{'ev':'bye','code':'timeout','message':'m'}"),
    ];

    private static readonly byte[] Offers = """{"ws":{},"tcp":{"host":"h\u0041\n","port":8082,"tls":false},"x":[1e3,null,{"$bytes":"AQ=="}]}"""u8.ToArray();

    private static readonly (string Name, Action<byte[]> Read, byte[][] Seeds)[] Targets =
    [
        ("client", FeedClient, Frames),
        ("json", bytes =>
            Endpoint.Parse("http://127.0.0.1", null).Offered(Value.FromJson(Encoding.UTF8.GetString(bytes))["tcp"]),
            [Offers]),
        ("tcp", bytes => ReadAll(new TcpFraming(), bytes), [Convert.FromHexString("00000004c192010700000004930003c0")]),
        ("websocket", bytes => ReadAll(new WebSocketFraming(), bytes),
            [Convert.FromHexString("020201028901ff800103827e00020102827f0000000000000001008a008800")]),
        ("http", bytes => new HttpResponse(new MemoryStream(bytes), "200").ReadBody(),
        [
            "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"u8.ToArray(),
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;x\r\n{\r\n1\r\n}\r\n0\r\n\r\n"u8.ToArray(),
        ]),
    ];

    private static string _running = "";

    public static void RunFor(int seconds, int seed)
    {
        const int Rounds = 10_000;
        int first = seed;
        for (var watch = Stopwatch.StartNew(); watch.Elapsed.TotalSeconds < seconds; seed++) Run(seed, Rounds);
        Console.WriteLine($"Seeds {first} to {seed - 1} found nothing in {(long)(seed - first) * Rounds * Targets.Length} inputs.");
    }

    public static void Run(int seed, int rounds)
    {
        var work = Task.Run(() =>
        {
            var random = new Random(seed);
            foreach (var (name, read, seeds) in Targets)
            {
                for (int round = 0; round < rounds; round++)
                {
                    byte[] input = Mutate(seeds, random);
                    _running = $"{name}, with seed {seed}, on {Convert.ToHexString(input)}";
                    Try(read, input);
                }
            }
        });
        Check.That(Task.WaitAny([work], StuckMs) == 0, $"an end to {_running}");
        if (work.Exception != null) throw new InvalidOperationException(_running, work.Exception);
    }

    private static void Try(Action<byte[]> read, byte[] input)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        try
        {
            read(input);
        }
        catch (Exception error) when (error is FormatException or IOException)
        {
            // A clean refusal.
        }
        Check.That(GC.GetAllocatedBytesForCurrentThread() - before < BytesPerRun + (BytesPerInputByte * input.Length));
    }

    private static byte[] Mutate(byte[][] seeds, Random random)
    {
        var bytes = seeds[random.Next(seeds.Length)].ToList();
        for (int changes = random.Next(1, 4); changes > 0 && bytes.Count > 0; changes--)
        {
            int at = random.Next(bytes.Count);
            switch (random.Next(7))
            {
                case 0: bytes[at] ^= (byte)(1 << random.Next(8)); break;
                case 1: bytes[at] = Telling[random.Next(Telling.Length)]; break;
                case 2: bytes[at] = (byte)random.Next(256); break;
                case 3: bytes.RemoveRange(at, random.Next(bytes.Count - at) + 1); break;
                case 4: bytes.InsertRange(at, Enumerable.Repeat(bytes[at], 1 << random.Next(9)).ToList()); break;
                case 5: bytes.InsertRange(at, seeds[random.Next(seeds.Length)]); break;
                default: bytes.AddRange(seeds[random.Next(seeds.Length)]); break;
            }
        }
        return [.. bytes];
    }

    private static void ReadAll(Framing framing, byte[] bytes)
    {
        var (input, frame) = (new MemoryStream(bytes), new ByteBuffer());
        while (true)
        {
            if (!framing.Read(input, frame)) framing.WrapAnswer(new ByteBuffer());
        }
    }

    /// <summary>A whole client may close, but neither its poll nor its scene may throw.</summary>
    private static void FeedClient(byte[] frame)
    {
        var bench = new Bench("{'e.1':{'kind':'hero','owner':'u.1','x':0,'y':0},'e.2':{'kind':'shot','x':0,'vx':1}}",
            "{'tick':0.05,'kinds':{'shot':{'velocity':{'x':'vx'}}}}");
        var scene = bench.Room.CreateScene(new SceneOptions
        {
            Predict = new PredictOptions { Input = _ => { }, Step = (_, _, _) => { } },
        });
        bench.Room.Watch("vars.a.0", (_, _) => { });
        try
        {
            scene.Update();
            bench.Say(frame);
            bench.Pass(20);
            scene.Update();
        }
        catch (Exception error)
        {
            throw new InvalidOperationException("the client threw", error);
        }
    }
}
