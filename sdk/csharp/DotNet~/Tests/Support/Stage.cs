// The real server on a copy of the tests' game, and clients of it that are all polled on this thread.

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Threading;
using System.Threading.Tasks;

namespace Innkeep.Tests;

internal sealed class Stage : IDisposable
{
    private const int PatienceSeconds = 60;

    private readonly string _dir = Directory.CreateTempSubdirectory("innkeep-test-").FullName;
    private readonly Process _server;
    private readonly List<Client> _clients = [];
    private readonly List<Exception> _logged = [];
    private readonly string? _thumbprint;

    public Stage(bool hasTls = false, bool hasTcp = true)
    {
        string game = Path.Combine(Program.Repository, "sdk/csharp/DotNet~/Tests/game");
        foreach (string file in Directory.GetFiles(game, "*", SearchOption.AllDirectories))
        {
            string copy = Path.Combine(_dir, Path.GetRelativePath(game, file));
            Directory.CreateDirectory(Path.GetDirectoryName(copy)!);
            File.Copy(file, copy);
        }
        string binary = Environment.GetEnvironmentVariable("INNKEEP_BIN")
            ?? throw new InvalidOperationException("INNKEEP_BIN must name the server");
        string[] tcp = hasTcp ? ["--tcp", "127.0.0.1:0"] : [];
        var start = new ProcessStartInfo(binary, ["serve", "--dir", _dir, "--listen", "127.0.0.1:0", .. tcp])
        {
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        foreach (string name in start.Environment.Keys.Where(name =>
            name.StartsWith("INNKEEP_", StringComparison.Ordinal)).ToList())
        {
            start.Environment.Remove(name);
        }
        if (hasTls) _thumbprint = WriteCertificate();
        _server = Process.Start(start)!;
        var errors = _server.StandardError.ReadToEndAsync();
        while (!Url.StartsWith("http", StringComparison.Ordinal))
        {
            Url = (_server.StandardOutput.ReadLine()
                ?? throw new IOException($"the server ended: {errors.Result}")).Replace("Game: ", "");
        }
    }

    public string Url { get; } = "";

    public Client Make(Action<ClientOptions> adjust)
    {
        var options =
            new ClientOptions { Url = Url, Zone = "club", Log = _logged.Add, TimeoutSeconds = PatienceSeconds };
        options.CertificateValidation = (_, certificate, _, _) => certificate?.GetCertHashString() == _thumbprint;
        adjust(options);
        _clients.Add(new Client(options));
        return _clients[^1];
    }

    public Client Connect(Action<ClientOptions> adjust)
    {
        var client = Make(adjust);
        Wait(client.ConnectAsync());
        return client;
    }

    public Client Guest(Transport transport) => Connect(options => options.Transports = [transport]);

    /// <summary>A device key makes an account without the cost of hashing a password.</summary>
    public Client Account(string name, string? role = null) =>
        Connect(options =>
            (options.Name, options.Device, options.Data) =
            (name, $"the device key of {name}", new ValueMap { ["role"] = role }));

    public void Until(Func<bool> holds, [CallerArgumentExpression(nameof(holds))] string what = "")
    {
        for (var watch = Stopwatch.StartNew(); !holds(); Thread.Sleep(1))
        {
            Check.That(watch.Elapsed.TotalSeconds < PatienceSeconds, what);
            _clients.ForEach(client => client.Poll());
            if (_logged.Count > 0) throw new AggregateException(_logged);
        }
    }

    public void Wait(Task task)
    {
        Until(() => task.IsCompleted);
        task.GetAwaiter().GetResult();
    }

    public T Wait<T>(Task<T> task)
    {
        Wait((Task)task);
        return task.Result;
    }

    public string Refusal(Task task) => Check.Throws<InnkeepException>(() => Wait(task)).Code;

    public void Dispose()
    {
        _clients.ForEach(client => client.Dispose());
        _server.Kill();
        _server.WaitForExit();
        _server.Dispose();
        Directory.Delete(_dir, recursive: true);
    }

    private string WriteCertificate()
    {
        using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
        var now = DateTimeOffset.UtcNow;
        using var certificate = new CertificateRequest("CN=localhost", key,
            HashAlgorithmName.SHA256).CreateSelfSigned(now.AddDays(-1), now.AddDays(1));
        var (chain, secret) = (Path.Combine(_dir, "chain.pem"), Path.Combine(_dir, "key.pem"));
        File.WriteAllText(chain, certificate.ExportCertificatePem());
        File.WriteAllText(secret, key.ExportPkcs8PrivateKeyPem());
        File.WriteAllText(Path.Combine(_dir, "innkeep.toml"), $"tls_certificate = '{chain}'\ntls_key = '{secret}'\n");
        return certificate.GetCertHashString();
    }
}
