use store::Store;

#[test]
fn keeps_what_is_put() {
    let mut store = Store::open(2);
    store.put("apples", 3).unwrap();
    store.put("pears", 5).unwrap();
    assert_eq!(store.get("apples"), Some(3));
    store.close();
}
