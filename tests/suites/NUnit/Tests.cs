using NUnit.Framework;

namespace Suite;

[SetUpFixture]
public class AssemblyFixture
{
    [OneTimeSetUp] public void Start() => Probe.StartAssembly();
    [OneTimeTearDown] public void Stop() => Probe.StopAssembly();
}

public class Basics
{
    static int tries;

    [Test] public void Passes() => Probe.Ran(this);
    [Test] public void Asserts() { Probe.Ran(this); Assert.That(Probe.Has("failures"), Is.False); }
    [Test, Ignore("not today")] public void Skipped() => Probe.Ran(this);
    [Test] public void Inconclusive() { Probe.Ran(this); Assert.Inconclusive("cannot tell"); }
    [Test, Explicit] public void OnRequest() => Probe.Ran(this);
    [TestCase(TestName = "Größe 日本語 🐈")] public void Renamed() => Probe.Ran(this);
    [Test, Category("Fast"), Category("Db")] public void TwoCategories() => Probe.Ran(this);
    [Test, Category("Fast"), Property("Priority", "1")] public void OneCategory() => Probe.Ran(this);
    [Test] public void Prints() { Probe.Ran(this); Console.WriteLine("said by Prints"); }
    [Test] public void ReadsSettings() => Probe.Ran(this, TestContext.Parameters["colour"]);

    [Test, Retry(2)]
    public void RetriesItself()
    {
        Probe.Ran(this);
        Assert.That(tries++ == 0 && Probe.Has("own-retry"), Is.False);
    }
}

public class Limits
{
    [Test, CancelAfter(500)]
    public async Task TimesOut(CancellationToken token)
    {
        if (Probe.Has("failures"))
            await Task.Delay(Timeout.Infinite, token);
    }
}

[Explicit]
public class OnlyExplicit
{
    [Test] public void Alone() => Probe.Ran(this);
}

public class Rows
{
    public static IEnumerable<object[]> OpaqueRows() => [[new Opaque(1)], [new Opaque(2)], [new Opaque(3)]];

    [TestCase(1), TestCase(2), TestCase(3)]
    public void Inline(int row) => Probe.Ran(this, row);

    [TestCase(7), TestCase(7)]
    public void Twins(int row) => Probe.Ran(this, row);

    [TestCaseSource(nameof(OpaqueRows))]
    public void Folded(Opaque row)
    {
        Probe.Ran(this, row.Number());
        if (row.Number() == 2)
        {
            Probe.CrashLateOn("row-crash");
            Probe.FailOn("failures");
        }
    }

    [TestCaseSource(typeof(Probe), nameof(Probe.VolatileRows))]
    public void Volatile(string kind, string value)
    {
        Probe.Ran(this, kind);
        Assert.That(value, Is.Not.Empty);
        if (kind == "guid")
            Probe.FailOn("failures");
    }

    [Test]
    public void Drawn([Random(2)] int value) => Probe.Ran(this);

    [TestCase(1), TestCase(2, Explicit = true), TestCase(3, Category = "Db")]
    public void Marked(int row) => Probe.Ran(this, row);

    [TestCase("a|b&c=d!e~f"), TestCase("back\\slash"), TestCase("say \"hi\" (twice).")]
    public void Odd(string text) => Probe.Ran(this, text);

    [TestCase(1, TestName = "a|b & c=d !e ~f"), TestCase(2, TestName = "open ( and \\ and \"quote")]
    [TestCase(3, TestName = "Version 1.2 <works>")]
    public void OddName(int row) => Probe.Ran(this, row);
}

public class Many
{
    [TestCaseSource(typeof(Probe), nameof(Probe.ManyRows))]
    public void Case(int row) => Probe.Ran(this, row);
}

public class Outer
{
    [Test] public void Outside() => Probe.Ran(this);

    public class Inner
    {
        [Test] public void Inside() => Probe.Ran(this);
    }
}

public abstract class Base<T>
{
    [Test] public void Inherited() => Probe.Ran(this, typeof(T).Name);
}

public class OfInt : Base<int>;

public class OfString : Base<string>;

[TestFixture(typeof(int)), TestFixture(typeof(string))]
public class Boxes<T>
{
    [Test] public void Holds() => Probe.Ran(this, typeof(T).Name);
}

[TestFixture("eu.west"), TestFixture("us (east)")]
public class Regions(string region)
{
    [Test] public void Serves() => Probe.Ran(this, region);
}

public class Größe
{
    [Test] public void Mißt() => Probe.Ran(this);
    [TestCase(1), TestCase("one")] public void Generic<T>(T value) => Probe.Ran(this, value);
}

public class Fixtures
{
    [OneTimeSetUp] public void Start() => Probe.FailOn("class-setup");
    [OneTimeTearDown] public void Stop() => Probe.FailOn("class-cleanup");

    [Test] public void First() => Probe.Ran(this);
    [Test] public void Second() => Probe.Ran(this);
}

public class Faults
{
    [Test] public void Bystander() => Probe.Ran(this);
    [Test] public void Crashes() { Probe.Ran(this); Probe.CrashOn("crash"); }
    [Test] public void Flakes() { Probe.Ran(this); Probe.FailOn("flake"); }
    [Test] public void Hangs() { Probe.Ran(this); Probe.HangOn("hang"); }
}
