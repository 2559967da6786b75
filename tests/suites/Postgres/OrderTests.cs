using Xunit;

namespace Shop;

/// <summary>Each class below takes the orders table to be its own, as integration tests tend to.</summary>
public abstract class OrderTests(Database database, string status) : IClassFixture<Database>
{
    public static TheoryData<int> Ids => [1, 2, 3, 4, 5];

    [Theory, MemberData(nameof(Ids))]
    public async Task Order_keeps_its_status(int id)
    {
        await database.Query("insert into orders values ($1, $2)", id, status);
        await database.Query("select pg_sleep(0.4)"); // Stands for the application's work.

        Assert.Equal(status, await database.Query("select status from orders where id = $1", id));
        Assert.Equal(0L, await database.Query("select count(*) from orders where status <> $1", status));
    }
}

public class Placing(Database database) : OrderTests(database, "placed");

public class Paying(Database database) : OrderTests(database, "paid");

public class Shipping(Database database) : OrderTests(database, "shipped");

public class Refunding(Database database) : OrderTests(database, "refunded");
